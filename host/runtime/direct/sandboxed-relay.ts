import type { Relay } from "../../core/relay.ts";
import type { Server } from "../../core/server.ts";
import { inSandbox, type SandboxUse } from "../sandboxed-tools.ts";

/** The server, whose prompts and completions are made in the same sandbox as its calls. */
export function withSandboxedRelay(server: Server, use: SandboxUse): Server {
  const { name, relay, sandbox } = server;
  if (!relay || !sandbox) return server;
  const own: Relay = {
    ...relay,
    getPrompt: inSandbox({ call: relay.getPrompt }, name, sandbox, use),
    complete: (params, signal) => sandbox.during(use.onlyLooks(), signal, () => relay.complete(params, signal)),
  };
  return Object.create(server, { relay: { value: own } });
}
