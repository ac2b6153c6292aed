import type { AgentConfig } from "../../config/types.ts";
import { memoryLog } from "../adapters/store/memory.ts";
import { createCatalog } from "../adapters/tools/catalog.ts";
import { createQueue } from "../base/queue.ts";
import type { Entry } from "../core/entries.ts";
import { type Journal, openJournal } from "../core/journal.ts";
import type { Log } from "../core/log.ts";
import type { Mode } from "../core/mode.ts";
import type { Hook, Rules } from "../core/policy.ts";
import type { Asker } from "../core/question.ts";
import type { Server } from "../core/server.ts";
import type { Catalog, Tool, ToolSource } from "../core/tool.ts";
import type { Approvals, CallScope } from "../gate/call-scope.ts";
import { commandHooks } from "../gate/hooks/index.ts";
import { createRules } from "../gate/rules/index.ts";
import type { Runtime } from "./runtime.ts";
import { followSandboxes, type SandboxUse } from "./sandboxed-tools.ts";
import { type Delegate, narrowRules, taskSource } from "./subagents/task-tool.ts";
import { createSurroundings } from "./surroundings.ts";

interface ScopeParts
  extends Pick<CallScope, "session" | "signal" | "emit" | "rules" | "catalog">,
    Pick<Approvals, "onAsk" | "ask"> {
  /** By default, one that is never stored. */
  journal?: Journal;
  warnOnce(message: string): void;
}

/** What the gate needs for a call, whether a run's model makes it or a client does. */
export async function createCallScope(runtime: Runtime, parts: ScopeParts): Promise<CallScope> {
  const { config, mask } = runtime;
  const { session, signal, emit, rules, catalog } = parts;
  const { resultTokens } = config.context;
  const journal = parts.journal ?? (await openTracedJournal(runtime, session, memoryLog(), emit));
  const hooks = openHooks(runtime);
  const approvals = createApprovals(runtime, journal, parts);
  return { session, journal, signal, emit, mask, rules, hooks, approvals, catalog, resultTokens };
}

/** The config's hook commands, or what the driver puts in their place. */
export function openHooks({ config, system, options }: Runtime): Hook[] {
  const open = () => commandHooks(config, system.spawn);
  return options.hooks?.(open) ?? open();
}

/** A journal whose entries also reach the tracer and the driver's `observe`. */
export function openTracedJournal(
  { tracer, options }: Runtime,
  session: string,
  log: Log,
  emit: CallScope["emit"],
): Promise<Journal> {
  function observe(entry: Entry): void {
    tracer?.hear(session, entry);
    options.observe?.(session, entry);
  }
  return openJournal(log, { emit, observe });
}

interface ToolChoice {
  readOnly?: boolean;
  mode(): Mode;
  agent?: AgentConfig;
  /** Absent where no subagent may be started. */
  delegate?: Delegate;
  warnOnce(message: string): void;
}

/** The tools that a run or a client has, and the rules that judge them. */
interface OpenTools {
  rules: Rules;
  list(): Promise<Catalog>;
  listRemembered(): Promise<Catalog>;
  /** One server's tools under their own names. They run in the same sandbox as the catalog's. */
  listServer(name: string): Promise<Tool[]>;
  sandboxUse: SandboxUse;
}

export async function openTools(runtime: Runtime, choice: ToolChoice): Promise<OpenTools> {
  const { readOnly = false, mode, agent, delegate, warnOnce } = choice;
  const { config, pool, system } = runtime;
  const onlyLooks = () => readOnly || mode() === "plan";
  const sandboxUse = { onlyLooks, asks: runtime.options.askAboutHosts === true };
  const follow = followSandboxes(sandboxUse);
  for (const { sandbox } of pool.servers) sandbox?.expect(onlyLooks());
  const modes = { current: mode, surroundings: createSurroundings(config, system.spawn) };
  const runRules = createRules(config, { readOnly, modes });
  const rules = agent ? narrowRules(runRules, agent) : runRules;
  const own: ToolSource[] = [...(await runtime.ownTools())];
  if (delegate && config.agents.length > 0) own.push(taskSource(config.agents, runRules, delegate));
  // Both catalogs are made alike, or a request with remembered tools would always be stale.
  const catalogOf = (sourceOf: (server: Server) => ToolSource) =>
    createCatalog({
      sources: () => [...pool.servers.map(sourceOf), ...own],
      config,
      toolVerdict: rules.toolVerdict,
      ranker: runtime.ranker(),
      wrap: runtime.options.tool,
    });
  const current = catalogOf(follow);

  let last: Catalog | undefined;
  async function list(): Promise<Catalog> {
    const catalog = await current();
    if (catalog === last) return catalog;
    const named = [...catalog.tools.values(), ...(catalog.appOnly ?? [])];
    const warnings = rules.warnings(named);
    if (warnings.length > 0) (await import("../gate/rules/idle-guards.ts")).refuseIdleGuards(named, config);
    for (const warning of [...catalog.warnings, ...warnings]) warnOnce(warning);
    last = catalog;
    return catalog;
  }

  function listRemembered(): Promise<Catalog> {
    const orLive = (server: Server) => ({ list: async () => server.remembered?.() ?? follow(server).list() });
    return catalogOf(orLive)();
  }

  async function listServer(name: string): Promise<Tool[]> {
    const server = pool.servers.find((each) => each.name === name);
    return server ? (await follow(server).list()).tools : [];
  }
  return { rules, list, listRemembered, listServer, sandboxUse };
}

function createApprovals(runtime: Runtime, journal: Journal, { onAsk, ask, warnOnce }: ScopeParts): Approvals {
  return {
    onAsk,
    ask: ask && oneAtATime(ask),
    grants: () => [...journal.state.grants, ...runtime.grants],
    async grant(grant, scope) {
      await journal.record({ type: "grant", grant });
      if (scope === "session") return;
      runtime.grants.push(grant);
      await runtime.saveRule(grant, warnOnce);
    },
  };
}

/** Calls run side by side, but a person answers one question at a time. */
function oneAtATime(ask: Asker): Asker {
  const inTurn = createQueue();
  return (question, context) =>
    inTurn(async () => (context.signal.aborted ? { accept: false } : ask(question, context)));
}
