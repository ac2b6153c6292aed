import { withTimeout } from "../../base/timer.ts";
import type { Server } from "../../core/server.ts";
import type { Listing, NeedsInput } from "../../core/tool.ts";
import { type Context, exchange, outsideSessions, type ServerRequest } from "./call/exchange.ts";
import { DECLINED } from "./call/questions.ts";
import type { Answered, RequestSender } from "./call/sender.ts";
import { LostError, NotRunError, UnavailableError } from "./connect/connection.ts";
import { promptParts, resourceParts } from "./content/result.ts";
import type { LiveServer } from "./live-server.ts";
import { createPinCheck } from "./lock/guard.ts";
import type { ServerManifest } from "./manifest.ts";
import { openManifestCache } from "./manifest-cache.ts";
import { rejectOnAbort } from "./reject-on-abort.ts";
import { createRelay } from "./relay.ts";
import type { Send } from "./resources-and-prompts.ts";
import { listPrompts, listResources } from "./resources-and-prompts.ts";
import type { ServerContext } from "./server-context.ts";
import { aboutServer } from "./server-context.ts";
import type { Supervisor } from "./supervisor.ts";
import { supervise } from "./supervisor.ts";
import { toListing } from "./tools.ts";

/** How long a server that has dropped a call has to show that it is still there. */
const PROBE_MS = 5000;
/** A server whose tools are remembered is started by the first request, so as not to hold that up, or else this late. */
const LATEST_START_MS = 250;

export interface PooledServer extends Server {
  /** What it offers now. `undefined` if it cannot be used. */
  manifest(): Promise<ServerManifest | undefined>;
}

/** `pin` is its entry in the lock file. With one, the model sees the locked tools, and the server starts at the first call. */
export function createServer(serverContext: ServerContext, pin: ServerManifest | undefined): PooledServer {
  const { name, transport, skipped } = serverContext.server;
  const isCached = serverContext.deps.cachesTools && !pin && !skipped && transport.type !== "builtin";
  const cache = isCached ? openManifestCache(serverContext) : undefined;
  const supervisor = supervise(serverContext, pin && createPinCheck(serverContext, pin));
  const sender = createSender(serverContext, supervisor);
  const lazy = () => pin !== undefined && serverContext.server.start !== "eager";
  let sessionless = false;
  let shown: { manifest?: ServerManifest; listing: Listing } = { listing: { tools: [] } };

  // For what a person asks for outside any run.
  const { signal } = new AbortController();
  const send = sender.declining(outsideSessions(signal));

  async function offers(capability: string): Promise<boolean> {
    if (pin && !pin.capabilities.includes(capability)) return false;
    return Boolean((await sender.link(signal)).connection.capabilities[capability]);
  }

  /**
   * Only the first start is waited for. After that the tools stay listed, so that a crash does not change the prompt.
   * A required server that has failed gets another chance, or a long-lived host could never run again.
   */
  function mustWait(): boolean {
    return supervisor.status().status === "failed" ? !supervisor.optional() : !lazy() && !shown.manifest;
  }

  /** A lock file says nothing of apps, so that part comes from the server once it runs. */
  async function withApps(locked: ServerManifest, link: LiveServer | undefined): Promise<ServerManifest> {
    const apps = (await link?.manifest())?.apps;
    if (shown.manifest && (!link || shown.manifest.apps === apps)) return shown.manifest;
    return { ...locked, apps };
  }

  async function list(): Promise<Listing> {
    const link = mustWait() ? await supervisor.ready() : supervisor.current();
    const isPinned = pin && (link || lazy());
    const manifest = isPinned ? await withApps(pin, link) : await link?.manifest();
    if (manifest || supervisor.status().status === "failed") cache?.update(manifest);
    if (manifest && manifest !== shown.manifest) {
      const same = shown.manifest && JSON.stringify(manifest) === JSON.stringify(shown.manifest);
      shown = {
        manifest,
        listing: same ? shown.listing : toListing(manifest, Boolean(isPinned), serverContext, supervisor, sender),
      };
    }
    return shown.listing;
  }

  let recalled: Listing | undefined;
  function remembered(): Listing | undefined {
    if (!cache?.remembered || !["idle", "starting"].includes(supervisor.status().status)) return undefined;
    recalled ??= uncallable(toListing(cache.remembered, false, serverContext, supervisor, sender));
    return recalled;
  }

  // A sandboxed program waits to be listed, by when it is known whether it may write.
  if (!lazy() && !(serverContext.sandbox && transport.type === "stdio")) {
    if (cache?.remembered) setTimeout(() => supervisor.ready(), LATEST_START_MS).unref();
    else void supervisor.ready();
  }
  return {
    name,
    get optional() {
      return supervisor.optional();
    },
    list,
    remembered,
    status: supervisor.status,
    isStateless() {
      sessionless = supervisor.current()?.connection.sessionless ?? sessionless;
      return transport.type === "builtin" ? transport.builtin !== "shell" : sessionless;
    },
    stderr: supervisor.stderr,
    close: () => supervisor.close().finally(cache?.flush),
    start: async () => void (await supervisor.ready()),
    restart: async () => void (await supervisor.restart()),
    manifest: async () => (await supervisor.ready())?.manifest(),
    relay: createRelay(serverContext, sender, () => shown.manifest),
    resources: async () => ((await offers("resources")) ? listResources(send) : []),
    prompts: async () => ((await offers("prompts")) ? listPrompts(send) : []),
    readResource: async (uri) => resourceParts(await send("resources/read", { uri }), serverContext),
    getPrompt: async (prompt, args) =>
      promptParts(await send("prompts/get", { name: prompt, arguments: args }), serverContext),
  };
}

/** The loop replaces these with the live tools before any call, so a call to one is a bug. */
function uncallable({ tools, instructions }: Listing): Listing {
  const call = () => Promise.reject(new Error("A remembered tool was called before its server had listed it."));
  return { instructions, tools: tools.map((tool) => ({ ...tool, call })) };
}

/** Sends requests to a server. It starts the server first if need be, which also checks it against the lock file. */
function createSender(
  serverContext: ServerContext,
  supervisor: Supervisor,
): RequestSender & { link(signal: AbortSignal): Promise<LiveServer> } {
  async function link(signal: AbortSignal): Promise<LiveServer> {
    const live = await rejectOnAbort(supervisor.ready(), signal);
    if (live) return live;
    const { name, status, message } = supervisor.status();
    const halts = status === "failed" && !supervisor.optional();
    throw new UnavailableError(message ?? `Server "${name}" is ${status}.`, halts);
  }

  async function request(asked: ServerRequest, context: Context): Promise<Answered | NeedsInput> {
    for (let retried = false; ; retried = true) {
      const live = await link(context.signal);
      try {
        const outcome = await exchange(live, serverContext, asked, context);
        supervisor.answered();
        return "result" in outcome ? { ...outcome, link: live } : outcome;
      } catch (error) {
        if (error instanceof Error && error.cause instanceof LostError) await haltIfGone(live, error, context.signal);
        if (!(error instanceof NotRunError)) throw error;
        if (retried) throw new Error(aboutServer(serverContext, `did not take the call: ${error.message}`));
        void supervisor.restart(live);
      }
    }
  }

  /** After a lost call, a run that needs the server must not go on to an answer before it is known to be back. */
  async function haltIfGone(live: LiveServer, loss: Error, signal: AbortSignal): Promise<void> {
    const probe = withTimeout(PROBE_MS, (limit) => live.connection.request("tools/list", {}, { signal: limit }));
    const recovery = probe.catch(async (error: unknown) => {
      if (error instanceof LostError || error instanceof NotRunError) await supervisor.restart(live);
    });
    await rejectOnAbort<unknown>(recovery, signal).catch(() => {});
    const { status, message } = supervisor.status();
    if (status === "failed" && !supervisor.optional()) throw new UnavailableError(`${loss.message}\n${message}`, true);
  }

  const declining =
    (context: Context): Send =>
    async (method, params) => {
      let outcome = await request({ method, params }, context);
      while ("question" in outcome) {
        const resumed = { state: outcome.state, answer: DECLINED };
        outcome = await request({ method, params }, { ...context, resumed });
      }
      return outcome.result;
    };

  return { link, request, declining };
}
