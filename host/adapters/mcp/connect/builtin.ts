import { InMemoryTransport } from "@modelcontextprotocol/client";
import type { Transport } from "../../../../config/types.ts";
import type { ServerEnvironment } from "../../../../servers/environment.ts";
import { BUNDLED } from "../../../../servers/index.ts";
import { fieldsOf } from "../../../base/data.ts";
import { didYouMean } from "../../../base/did-you-mean.ts";
import { messageOf } from "../../../base/errors.ts";
import { roundNumbers, unmarkText } from "../../../base/json.ts";
import type { Process, Spawn } from "../../../core/system.ts";
import { openDebugLog } from "../debug.ts";
import { handshake } from "./client.ts";
import { CancelledError, type ConnectAttempt, type Connection, StartError } from "./connection.ts";
import { serverEnvironment, shellEnvironment, spawnFor } from "./environment.ts";

type Builtin = Extract<Transport, { type: "builtin" }>;

/** A bundled server runs in this process, and is spoken to in MCP like any other. */
export async function connectBuiltin(
  { builtin, args, cwd, env }: Builtin,
  attempt: ConnectAttempt,
): Promise<Connection> {
  const { config, deps } = attempt.serverContext;
  const load = Object.hasOwn(BUNDLED, builtin) ? BUNDLED[builtin] : undefined;
  if (!load) {
    const names = Object.keys(BUNDLED);
    throw new StartError(
      `no bundled server is called "${builtin}"`,
      `Use one of ${names.join(", ")}.${didYouMean(builtin, names)}`,
    );
  }
  const [factory, spawn] = await Promise.all([load(), spawnFor(attempt.serverContext)]);
  const running = new Set<Process>();
  function tracked(start: Spawn): Spawn {
    return (...launch) => {
      const { child, end } = start(...launch);
      const started: Process = { child, end: () => end().then(() => void running.delete(started)) };
      running.add(started);
      return started;
    };
  }
  const { onCancel, watch } = keepCancelledOutput();
  const host: ServerEnvironment = {
    args,
    cwd,
    configFolder: config.folder,
    env: builtin === "shell" ? shellEnvironment(attempt.serverContext, env) : serverEnvironment(config.env, env),
    dataFolder: config.stateFolder,
    fetch: deps.system.fetch,
    onCancel,
    unsearchable: async () => deps.unsearchable?.(attempt.serverContext.server.name),
    spawn: tracked(spawn),
    isSandboxed: Boolean(attempt.serverContext.server.sandbox),
    async inSandbox() {
      const { serverContext } = attempt;
      const { autoSandbox } = await import("../sandbox/auto.ts");
      const { spawn: confined, server } = await autoSandbox(
        deps.system.spawn,
        serverContext.server,
        serverContext.config,
      );
      const shellEnv = shellEnvironment({ ...serverContext, server }, env);
      return { ...host, spawn: tracked(confined), isSandboxed: true, env: shellEnv };
    },
  };

  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  // Bundled tools take counts and coordinates, and no ids.
  const send = ours.send.bind(ours);
  ours.send = (message, options) => send(roundNumbers(message), options);
  const wire = openDebugLog(attempt.serverContext)?.wire;
  for (const end of wire ? [ours, theirs] : []) {
    const deliver = end.send.bind(end);
    end.send = (message, options) => {
      wire?.(end === ours ? "→" : "←", unmarkText(JSON.stringify(message)));
      return deliver(message, options);
    };
  }
  try {
    await factory(host).connect(theirs);
  } catch (error) {
    throw new StartError(messageOf(error), "");
  }
  const close = async () => void (await Promise.all([...running].map(({ end }) => end())));
  return watch(await handshake({ transport: ours, close }, "legacy", attempt));
}

/** MCP drops the answer to a cancelled call. A bundled server hands it over on the side, so that its output is kept. */
function keepCancelledOutput(): {
  onCancel: ServerEnvironment["onCancel"];
  watch(connection: Connection): Connection;
} {
  const outputs = new Map<unknown, Promise<string>>();
  let calls = 0;
  return {
    onCancel: (meta, output) => outputs.set(meta?.["maitre/call"], output),
    watch: (connection) => ({
      ...connection,
      async request(method, params, options) {
        const call = ++calls;
        try {
          const _meta = { ...fieldsOf(params?._meta), "maitre/call": call };
          return await connection.request(method, { ...params, _meta }, options);
        } catch (error) {
          const output = options.signal.aborted && outputs.get(call);
          throw output ? new CancelledError(await output) : error;
        } finally {
          outputs.delete(call);
        }
      },
    }),
  };
}
