import type { Config } from "../../config/types.ts";
import type { RunResult } from "../core/events.ts";
import type { DirectCalls, Host, HostOptions, HostRunOptions, Prompt } from "./api.ts";
import { compactSession } from "./run.ts";
import { chooseModel } from "./run-settings.ts";
import { createSessions, streamRun } from "./running-sessions.ts";
import { openRuntime } from "./runtime.ts";
import { listSessions, readSession } from "./stored-sessions.ts";

/** A run has no use for these, and they bring in the matching of globs. */
const singleCalls = () => import("./direct/single-call.ts");

/** Starts a config's servers, without waiting for them, and gives the agent that runs on them. */
export function openHost(config: Config, options: HostOptions = {}): Host {
  const runtime = openRuntime(config, options);
  const sessions = createSessions(runtime);
  const direct = new Set<DirectCalls>();
  return {
    get config() {
      return runtime.config;
    },
    get servers() {
      return runtime.pool.servers;
    },
    sessions,
    run: async <Output>(prompt: Prompt, settings?: HostRunOptions<Output>) =>
      sessions.start(prompt, settings).result as Promise<RunResult<Output>>,
    stream: (prompt, settings) => streamRun(sessions, prompt, settings),
    model: async (flags = {}) => runtime.model(chooseModel(runtime.config, flags)),
    async catalog(flags = {}) {
      const { catalog, rules } = await (await singleCalls()).directScope(runtime, flags, runtime.closing);
      return { ...catalog, toolVerdict: rules.toolVerdict, labelsOf: rules.labelsOf };
    },
    ranker: runtime.ranker,
    explain: async (name, args, flags = {}) => (await singleCalls()).explainCall(runtime, name, args, flags),
    call: async (name, args, settings = {}) => (await singleCalls()).callDirectly(runtime, name, args, settings),
    async directCalls(flags = {}, origin = { title: "Direct calls" }) {
      const { openDirectCalls } = await import("./direct/session.ts");
      const calls: DirectCalls = await openDirectCalls(runtime, flags, origin, () => direct.delete(calls));
      direct.add(calls);
      return calls;
    },
    compact: (session, settings) => compactSession(runtime, { ...settings, session }),
    listSessions: (filter = {}) => listSessions(runtime, filter),
    readSession: (id) => readSession(runtime, id),
    listen: runtime.events.listen,
    mask: runtime.mask,
    store: runtime.store,
    reload: runtime.reload,
    close: () =>
      runtime.close(Promise.all([sessions.drain(), ...[...direct].map((calls) => calls.close())]).then(() => {})),
  };
}
