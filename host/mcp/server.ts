import { messageOf } from "../../config/errors.ts";
import { type JsonObject, textPart } from "../core/content.ts";
import type { Server } from "../core/server.ts";
import { errorResult, type Listing, type NeedsInput, type ToolResult, textResult } from "../core/tool.ts";
import { createAccess, UnavailableError } from "./access.ts";
import type { Context } from "./call/exchange.ts";
import { DECLINED } from "./call/questions.ts";
import { promptParts, resourceParts, toToolResult } from "./content/result.ts";
import { describeResource, listPrompts, listResources, type Send } from "./library.ts";
import { type Actions, toListing } from "./listing.ts";
import { guardPin } from "./lock/guard.ts";
import type { Offer } from "./offer.ts";
import type { Site } from "./site.ts";
import { supervise } from "./supervisor.ts";

export interface PooledServer extends Server {
  /** What it offers now, whatever the lock says. `undefined` if it cannot be started. */
  offer(): Promise<Offer | undefined>;
}

/** A request that a person makes, outside any run. */
function outsideRun(): Context {
  return { session: "", signal: new AbortController().signal, progress() {}, ask: async () => DECLINED };
}

/** With a pin, the model sees what is pinned, and the server need not run until it is called. */
export function createServer(site: Site, pin: Offer | undefined): PooledServer {
  const { name } = site.server;
  const supervisor = supervise(site, pin && guardPin(site, pin));
  const access = createAccess(site, supervisor);
  const lazy = () => pin !== undefined && site.server.start !== "eager";
  let shown: { offer?: Offer; listing: Listing } = { listing: { tools: [] } };
  let crashesTold = 0;

  /** For requests whose questions nobody can be asked. */
  function sender(context: Context): Send {
    return async (method, params) => {
      let outcome = await access.request({ method, params }, context);
      while ("question" in outcome) {
        const resumed = { state: outcome.state, answer: DECLINED };
        outcome = await access.request({ method, params }, { ...context, resumed });
      }
      return outcome.result;
    };
  }

  async function offers(capability: string, { signal }: Context): Promise<boolean> {
    if (pin && !pin.capabilities.includes(capability)) return false;
    return Boolean((await access.link(signal)).connection.capabilities[capability]);
  }

  /** Failures become error results, and the model is told of a crash that it has not met. */
  function asTool(
    run: (args: JsonObject, context: Context) => Promise<ToolResult | NeedsInput>,
  ): Actions["readResource"] {
    return async (args, context) => {
      try {
        const result = await run(args, context);
        if ("question" in result || crashesTold === supervisor.crashes()) return result;
        crashesTold = supervisor.crashes();
        const note = `[Server "${name}" had crashed, and was restarted before this call. What it held in memory is gone.]`;
        return { ...result, content: [...result.content, textPart(note)] };
      } catch (error) {
        context.signal.throwIfAborted();
        crashesTold = supervisor.crashes();
        const message = messageOf(error);
        const halts = error instanceof UnavailableError && error.halts;
        return { ...errorResult(message), ...(halts && { halt: { reason: "server_failed", message } }) };
      }
    };
  }

  const actions: Actions = {
    prepare: () => void supervisor.ready(),
    callTool: ({ name: tool, inputSchema, execution }) =>
      asTool(async (args, context) => {
        const params = { name: tool, arguments: args };
        const outcome = await access.request(
          { method: "tools/call", params, inputSchema, asTask: !!execution },
          context,
        );
        return "result" in outcome ? toToolResult(outcome.result, site) : outcome;
      }),
    listResources: asTool(async (_args, context) => {
      const resources = await listResources(sender(context));
      return {
        ...textResult(resources.map(describeResource).join("\n") || "It has no resources."),
        structured: resources,
      };
    }),
    readResource: asTool(async ({ uri }, context) => {
      const outcome = await access.request({ method: "resources/read", params: { uri } }, context);
      return "result" in outcome ? { content: await resourceParts(outcome.result, site) } : outcome;
    }),
  };

  if (!lazy()) void supervisor.ready();
  return {
    name,
    get optional() {
      return site.server.optional;
    },
    status: supervisor.status,
    stderr: supervisor.stderr,
    close: supervisor.close,
    start: async () => void (await supervisor.ready()),
    restart: async () => void (await supervisor.restart()),
    offer: async () => (await supervisor.ready())?.offer(),
    async list() {
      // Only the first start is waited for. After that its tools stay listed, so a crash does not change the prompt.
      const link =
        lazy() || shown.offer || supervisor.status().status === "failed"
          ? supervisor.current()
          : await supervisor.ready();
      const offer = pin && (lazy() || link) ? pin : await link?.offer();
      if (offer && offer !== shown.offer) {
        const same = JSON.stringify(offer) === JSON.stringify(shown.offer);
        shown = { offer, listing: same ? shown.listing : toListing(name, offer, actions) };
      }
      return shown.listing;
    },
    resources: async (context = outsideRun()) =>
      (await offers("resources", context)) ? listResources(sender(context)) : [],
    prompts: async (context = outsideRun()) => ((await offers("prompts", context)) ? listPrompts(sender(context)) : []),
    readResource: async (uri) => resourceParts(await sender(outsideRun())("resources/read", { uri }), site),
    getPrompt: async (prompt, args) =>
      promptParts(await sender(outsideRun())("prompts/get", { name: prompt, arguments: args }), site),
  };
}
