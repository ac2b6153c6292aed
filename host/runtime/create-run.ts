import { childController } from "../base/abort.ts";
import type { Caller, Ending, Flags } from "../core/entries.ts";
import type { Journal } from "../core/journal.ts";
import { SessionError } from "../core/log.ts";
import type { Hook } from "../core/policy.ts";
import { batchOf } from "../core/session-id.ts";
import type { Catalog } from "../core/tool.ts";
import { createEventQueue, type EventQueue } from "../loop/event-queue.ts";
import type { Run } from "../loop/run.ts";
import type { HostRunOptions } from "./api.ts";
import { checkUnchanged } from "./check-session.ts";
import { createCallScope, openTools, openTracedJournal } from "./create-scope.ts";
import { permissionsUpdate } from "./permissions-note.ts";
import {
  chooseAgent,
  chooseLimits,
  chooseMode,
  chooseModel,
  hasCostLimit,
  mergeFlags,
  openModels,
} from "./run-settings.ts";
import type { Runtime } from "./runtime.ts";
import { firstFailure } from "./server-failures.ts";
import { toJsonSchema } from "./standard-schema.ts";
import { createDelegate, type Parent, type PerformRun } from "./subagents/run-subagent.ts";
import { type TypedOutput, typedOutput } from "./typed-output.ts";

const NO_TOOLS: Catalog = { tools: new Map(), offered: [], deferred: new Set(), instructions: [], warnings: [] };
const SUBAGENT = "Another agent gave you this task, and sees only your final answer. Put all that it needs there.";

export interface SessionOptions extends HostRunOptions {
  session: string;
  /** Set for a subagent's run. */
  parent?: Parent;
  caller?: Caller;
  /** The run is refused as `in_use` unless the log has this many entries, so what the driver read there still holds. */
  expectedSeq?: number;
}

/** One session, opened for one run. */
export interface OpenSession {
  journal: Journal;
  events: EventQueue;
  controller: AbortController;
  flags: Flags;
  options: SessionOptions;
  output?: TypedOutput;
}

/** Does some work while this process alone holds a session. Whatever the work leaves running is aborted. */
export async function withSession<Value>(
  runtime: Runtime,
  options: SessionOptions,
  work: (opened: OpenSession) => Promise<Value>,
): Promise<Value> {
  const { session } = options;
  const log = await (await runtime.store()).own(session);
  const controller = childController(options.signal);
  try {
    const events = createEventQueue();
    const journal = await openTracedJournal(runtime, session, log, events.emit);
    if (!journal.state.session && !options.mayBeNew && !options.idempotent) {
      throw new SessionError("no_session", `There is no session ${session}.`);
    }
    checkUnchanged(session, journal.state, options.expectedSeq);
    const outputSchema = options.output ? toJsonSchema(options.output) : options.outputSchema;
    const flags = mergeFlags(options.retryFailed ? {} : journal.state.run.flags, { ...options, outputSchema });
    if (options.asksNow && flags.onAsk === "wait") flags.onAsk = undefined;
    const output = flags.outputSchema && (await typedOutput(flags.outputSchema, options.output));
    return await work({ journal, events, controller, flags, options, output });
  } finally {
    controller.abort();
    controller.release();
    await log.close();
  }
}

/** Puts together what the loop runs on. It throws a `UsageError`, before anything is logged, if a part is lacking. */
export async function createRun(runtime: Runtime, opened: OpenSession, performRun: PerformRun): Promise<Run> {
  const { journal, events, controller, flags, options, output } = opened;
  const { session, parent, ask, chosenMode } = options;
  const { config } = runtime;
  const { emit } = events;
  const warnOnce = parent?.run.warnOnce ?? runtime.events.warnOnceFor(session, emit);
  const agent = chooseAgent(config, flags.agent);
  const limits = chooseLimits(config, flags);
  const mode = () => chosenMode?.() ?? chooseMode(config, flags);
  const model = parent ? (agent?.model ?? parent.model) : chooseModel(config, flags);
  const delegate = createDelegate(runtime, performRun, { run: () => run, model, flags, parent });
  const [models, { rules, list, listRemembered }] = await Promise.all([
    openModels(runtime, model, hasCostLimit({ limits, delegator: parent?.run })),
    openTools(runtime, { readOnly: flags.readOnly, mode, agent, delegate, warnOnce }),
  ]);
  const parts = { session, journal, signal: controller.signal, emit, warnOnce, rules, catalog: NO_TOOLS };
  const scope = await createCallScope(runtime, { ...parts, onAsk: flags.onAsk, ask });

  // A server that fails later costs only its own calls, so only the start is a reason to stop.
  const servers = parent ? [] : runtime.pool.servers;
  const unknown = () => servers.filter((server) => !server.remembered?.());
  const canGoAhead = () => unknown().length < servers.length;
  let started = canGoAhead() ? undefined : firstFailure(servers);
  const run: Run = {
    ...scope,
    delegator: parent?.run,
    rootBegan: parent && (parent.run.rootBegan ?? parent.run.journal.state.session?.at),
    events,
    models,
    limits,
    warnOnce,
    mode,
    chosenMode,
    permissionsUpdate: (told) => permissionsUpdate(runtime, run, told),
    async listTools() {
      started ??= firstFailure(servers);
      return (await started) ?? list();
    },
    rememberedTools: () =>
      canGoAhead() ? firstFailure(unknown()).then<Catalog | Ending>((failed) => failed ?? listRemembered()) : undefined,
    hooks: parent
      ? parent.run.hooks.map(forCallsOnly)
      : [...(output ? [output.hook] : []), ...scope.hooks, ...checkpointHooks(runtime, opened, warnOnce)],
    approvals: parent?.run.approvals ?? scope.approvals,
    context: config.context,
    workspace: options.caller && config.workspace,
    instructions: [
      config.instructions,
      agent?.instructions,
      flags.instructions,
      parent && SUBAGENT,
      output?.instructions,
    ]
      .filter(Boolean)
      .join("\n\n"),
    inbox: options.inbox,
    overspent: parent?.overspent,
  };
  return run;
}

/** A subagent needs none of its own: its writes reach its parent's hook. Nothing is loaded before a write. */
function checkpointHooks(
  { config, system, mask }: Runtime,
  { journal, options }: OpenSession,
  warn: Run["warnOnce"],
): Hook[] {
  const { session } = options;
  const applies = config.checkpoints === "always" || (config.checkpoints === "chat" && options.chat);
  if (!applies) return [];
  let hook: Promise<Hook> | undefined;
  async function load(): Promise<Hook> {
    const { checkpointHook, checkpointRepoOf } = await import("../adapters/checkpoints/index.ts");
    const repo = checkpointRepoOf(config, batchOf(session) ?? session, system.spawn);
    const inBatch = batchOf(session) !== undefined && options.idempotent === true;
    return checkpointHook(repo, { session, state: journal.state, config, inBatch, mask, warn });
  }
  return [
    {
      async consult(hookInput, signal) {
        if (hookInput.event === "beforeWrite") hook ??= load();
        return (await hook)?.consult(hookInput, signal);
      },
    },
  ];
}

/** A subagent gets only the hooks on calls. A `stop` hook that wants passing tests would never let one that only reads finish. */
function forCallsOnly(hook: Hook): Hook {
  const forCalls = ["beforeTool", "beforeWrite", "afterTool", "afterWrite"];
  return {
    consult: async (hookInput, signal) =>
      forCalls.includes(hookInput.event) ? hook.consult(hookInput, signal) : undefined,
  };
}
