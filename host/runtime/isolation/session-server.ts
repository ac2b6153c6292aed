import { remember } from "../../base/data.ts";
import type { Sandbox, Server } from "../../core/server.ts";
import { errorResult, type Listing, type Tool } from "../../core/tool.ts";
import type { Copies, Copy } from "./copies.ts";
import { leaseRelay } from "./session-relay.ts";

/** One session's claim on one server. */
export interface Lease {
  copies: Copies;
  isShared(): boolean;
  /** The session's copy, if it has one that is ready. */
  own(): Copy | undefined;
  /** Waits for a copy, and gives nothing after an abort. `prepare` is given a new one before it starts. */
  acquire(signal: AbortSignal, prepare: (server: Server) => void): Promise<Copy | undefined>;
  onCallEnd(): void;
}

/** A server as one session has it. Until its first call it is shown the tools of an unused copy, and holds none. */
export function sessionServer({ copies, isShared, own, acquire, onCallEnd }: Lease): Server {
  const { first } = copies;
  const listings = new WeakMap<Listing, Listing>();
  /** The newest listing of the session's own copy. */
  let listed: Listing | undefined;
  let onlyLooks = false;

  const working = () => copies.all.find((copy) => !copy.isOnTrial && copy.server.status().status !== "failed");
  const current = () => (own() ?? (isShared() ? first : (working() ?? first))).server;
  const take = (signal: AbortSignal) => acquire(signal, ({ sandbox }) => sandbox?.expect(onlyLooks));
  const toolIn = (listing: Listing | undefined, tool: Tool) => listing?.tools.find(({ name }) => name === tool.name);

  async function listCurrent(): Promise<Listing> {
    const copy = own();
    if (copy) {
      listed = await copy.server.list();
      return listed;
    }
    if (!first.holder) await first.coming;
    if (!copies.listing || !first.holder || isShared() || !working()) copies.listing = await first.server.list();
    return copies.listing;
  }

  /** A session with no copy has lost what it left in one, unless that was only read and is still there. */
  function instanceOf(tool: Tool): string | undefined {
    if (own()) return toolIn(listed, tool)?.instance?.();
    return isShared() || first.holder?.session === undefined ? toolIn(copies.listing, tool)?.instance?.() : undefined;
  }

  const leased = (tool: Tool): Tool => ({
    ...tool,
    instance: () => instanceOf(tool),
    reserve: async (signal) => void (await take(signal)),
    async call(args, context) {
      const copy = await take(context.signal);
      if (!copy) throw context.signal.reason;
      copy.calls++;
      try {
        listed = await copy.server.list();
        const target = toolIn(listed, tool);
        if (target) return await target.call(args, context);
        const { name, status, message = `Server "${name}" has no tool named ${tool.name}.` } = copy.server.status();
        const halts = status === "failed" && !copy.server.optional;
        return { ...errorResult(message), ...(halts && { halt: { reason: "server_failed", message } }) };
      } finally {
        copy.calls--;
        onCallEnd();
      }
    },
  });

  const sandboxNow = () => current().sandbox as Sandbox;
  const sandbox: Sandbox | undefined = first.server.sandbox && {
    expect(readOnly) {
      onlyLooks = readOnly;
      // A change may restart the server, so it is kept from a copy that another session holds.
      (own() ?? (isShared() || !first.holder ? first : undefined))?.server.sandbox?.expect(readOnly);
    },
    async during(readOnly, signal, call) {
      if (!(await take(signal))) throw signal.reason;
      return sandboxNow().during(readOnly, signal, call);
    },
    takeRefusals: () => sandboxNow().takeRefusals(),
    offer: (refusal, agrees) => sandboxNow().offer(refusal, agrees),
    lineFor: (entries) => sandboxNow().lineFor(entries),
  };

  return {
    ...first.server,
    sandbox,
    relay:
      first.server.relay &&
      leaseRelay(first.server.relay, { take, peek: () => own() ?? (first.holder || first.coming ? undefined : first) }),
    get optional() {
      return current().optional;
    },
    status() {
      const { name, status } = current().status();
      // A message quotes the stderr of the process.
      const isAnothers = !own() && !isShared() && working()?.holder?.session !== undefined;
      return isAnothers ? { name, status } : current().status();
    },
    async list() {
      return remember(listings, await listCurrent(), (source) => ({ ...source, tools: source.tools.map(leased) }));
    },
  };
}
