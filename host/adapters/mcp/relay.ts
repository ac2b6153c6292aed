import { setTimeout as sleep } from "node:timers/promises";
import { fieldsOf, listOf } from "../../base/data.ts";
import { messageOf } from "../../base/errors.ts";
import { maskValue } from "../../base/secrets.ts";
import { GET_PROMPT, type Relay } from "../../core/relay.ts";
import { outsideSessions } from "./call/exchange.ts";
import type { RequestSender } from "./call/sender.ts";
import { claimedLabels } from "./content/labels.ts";
import { rawOf } from "./content/raw.ts";
import { promptParts } from "./content/result.ts";
import type { LiveServer } from "./live-server.ts";
import type { ServerManifest } from "./manifest.ts";
import { rejectOnAbort } from "./reject-on-abort.ts";
import { listAll } from "./resources-and-prompts.ts";
import { relayMask, type ServerContext, warn } from "./server-context.ts";

const RESUBSCRIBE_MS = 1000;

type Sender = RequestSender & { link(signal: AbortSignal): Promise<LiveServer> };

/** A name for a tool that maitre adds. The server's own tool keeps its name, which its rules and instructions may use. */
export function freeName(manifest: ServerManifest, name: string): string {
  const taken = [...manifest.tools, ...(manifest.apps?.tools ?? [])];
  return taken.some((own) => own.name === name) ? freeName(manifest, `mcp_${name}`) : name;
}

export function createRelay(
  serverContext: ServerContext,
  sender: Sender,
  listed: () => ServerManifest | undefined,
): Relay {
  const mask = relayMask(serverContext);
  const sendUntil = (signal: AbortSignal) => sender.declining(outsideSessions(signal));

  async function subscribe(uri: string, onUpdate: () => void, signal: AbortSignal): Promise<void> {
    const { subscriptions } = await sender.link(signal);
    const { ended } = await rejectOnAbort(subscriptions.add(uri, onUpdate, signal), signal);
    // The resource may have changed while nobody was subscribed.
    const again = () => sleep(RESUBSCRIBE_MS, undefined, { signal }).then(() => subscribe(uri, onUpdate, signal));
    void ended.then(again).then(onUpdate, (error: unknown) => {
      if (!signal.aborted) warn(serverContext, `has stopped telling of changes to ${uri}: ${messageOf(error)}`);
    });
  }

  return {
    subscribe,
    toolNames() {
      const manifest = listed();
      const nameFor = (capability: string, name: string) =>
        manifest?.capabilities.includes(capability) ? freeName(manifest, name) : undefined;
      return {
        resources: nameFor("resources", "read_resource"),
        resourceList: nameFor("resources", "list_resources"),
        prompts: nameFor("prompts", GET_PROMPT),
      };
    },
    list: async (key, signal) => maskValue(await listAll(sendUntil(signal), key), mask),
    async getPrompt(params, context) {
      const outcome = await sender.request({ method: "prompts/get", params }, context);
      if ("question" in outcome) return outcome;
      const { result } = outcome;
      const content = await promptParts(result, serverContext);
      return { content, ...claimedLabels(result), ...rawOf(result, serverContext, context) };
    },
    async complete(params, signal) {
      if (!(await sender.link(signal)).connection.capabilities.completions) return [];
      const { completion } = await sendUntil(signal)("completion/complete", params);
      return listOf(fieldsOf(completion).values).flatMap((value) => (typeof value === "string" ? mask(value) : []));
    },
  };
}
