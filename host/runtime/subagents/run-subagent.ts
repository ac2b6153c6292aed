import { isDeepStrictEqual } from "node:util";
import type { ModelConfig } from "../../../config/types.ts";
import { UsageError } from "../../base/errors.ts";
import type { Ending, Flags } from "../../core/entries.ts";
import type { Event, RunResult } from "../../core/events.ts";
import { spendLimit } from "../../core/limits.ts";
import { childSessionId } from "../../core/session-id.ts";
import { errorResult, type NeedsInput, type ToolResult, textResult } from "../../core/tool.ts";
import { addSpend, NO_SPEND, type Spend, subtractSpend, sumSpend } from "../../core/usage.ts";
import type { Answered } from "../../gate/ask.ts";
import type { Run } from "../../loop/run.ts";
import type { HostRunOptions, Prompt } from "../api.ts";
import type { Runtime } from "../runtime.ts";
import { describeProgress } from "./progress.ts";
import type { Delegate } from "./task-tool.ts";

const MAX_DEPTH = 3;
/** In one run, at all depths together. */
const MAX_TASKS = 50;

/** `performRun` is passed in, since it imports this file. */
export type PerformRun = (
  runtime: Runtime,
  prompt: Prompt,
  options: HostRunOptions & { session: string; parent: Parent },
) => Promise<RunResult>;

/** The run that started a subagent, and what the two share. */
export interface Parent {
  run: Run;
  call: string;
  model: ModelConfig;
  depth: number;
  tasks: { started: number };
  /** The answer to a question that the subagent was left waiting on. */
  answer?: Answered & { to: RunResult["pending"][number] };
  overspent(): Ending | undefined;
  /** Says what the subagent's own subagents have spent that is not in its log yet. */
  onUnlogged(spend: Spend): void;
}

/** What a waiting `task` call keeps in the log. */
interface Paused {
  pending: RunResult["pending"][number];
  counted: Spend;
}

interface Delegator {
  run(): Run;
  model: ModelConfig;
  flags: Flags;
  parent?: Parent;
}

/** Runs subagents for one run. Each is an ordinary session whose id follows from its call, so a crash finds it again. */
export function createDelegate(
  runtime: Runtime,
  performRun: PerformRun,
  { run, model, flags, parent }: Delegator,
): Delegate | undefined {
  const depth = (parent?.depth ?? 0) + 1;
  if (depth > MAX_DEPTH) return undefined;
  const tasks = parent?.tasks ?? { started: 0 };
  // What running subagents have spent reaches the log only with their results, but counts toward the limits at once.
  const unlogged = new Map<string, Spend>();
  const total = () => sumSpend([...unlogged.values()]);
  const track = (key: string, spend: Spend) => {
    unlogged.set(key, spend);
    parent?.onUnlogged(total());
  };
  const overspent = () =>
    spendLimit(addSpend(run().journal.state.run.spend, total()), run().limits) ?? parent?.overspent();

  return async (agent, prompt, { id: call, signal, resumed, progress }) => {
    if (!resumed && tasks.started++ >= MAX_TASKS) {
      return errorResult(`This run has started ${MAX_TASKS} tasks, which is the most. Do the rest yourself.`);
    }
    const paused = resumed?.state as Paused | undefined;
    const counted = paused?.counted ?? NO_SPEND;
    const answered = run().journal.state.calls.get(call)?.answer;
    const answer = paused && answered && { ...answered, to: paused.pending };
    const onUnlogged = (spend: Spend) => track(`${call} below`, spend);
    const asParent: Parent = { run: run(), call, model, depth, tasks, answer, overspent, onUnlogged };
    const session = childSessionId(run().session, call);
    const { readOnly, user, instructions } = flags;
    const inherited = { readOnly, user, instructions, mode: run().mode(), chosenMode: run().mode };
    const options = { session, signal, idempotent: true, agent: agent.name, ...inherited };
    function onEvent(event: Event): void {
      if (event.type === "usage") track(call, subtractSpend(event, counted));
      if (event.type === "retry") progress({ message: `retrying: ${event.message}` });
      relay(event, call, run());
    }
    try {
      const result = await performRun(runtime, prompt, { ...options, parent: asParent, onEvent });
      return await toTaskResult(runtime, result, asParent, counted);
    } catch (error) {
      if (error instanceof UsageError) return errorResult(`The agent "${agent.name}" cannot run: ${error.message}`);
      throw error;
    } finally {
      track(call, NO_SPEND);
    }
  };
}

/** The stored answer, unless the subagent has since gone on, as it may have just before a crash. */
export function answerFor(
  parent: Parent | undefined,
  pending: { call: string; question: unknown }[],
): HostRunOptions["answer"] {
  if (!parent?.answer) return undefined;
  const { to, answer } = parent.answer;
  const stillAsked = pending.some(({ call, question }) => call === to.call && isDeepStrictEqual(question, to.question));
  // The parent has already made any grant that came with the answer.
  return stillAsked ? { ...answer, ...(answer.accept && { scope: "once" }), calls: [to.call] } : undefined;
}

type NotRelayed = "session" | "text" | "thinking" | "retry" | "compaction" | "server" | "usage" | "notice" | "loading";

/** A subagent's calls show in its parent's stream, under the `task` call. Its text does not. */
function relay(event: Event, task: string, run: Run): void {
  const within = (call: string) => `${task}/${call}`;
  if (event.type === "warning") run.emit(event);
  else if (event.type === "progress" || event.type === "question") {
    if (event.type === "progress" || run.approvals.onAsk !== "wait") run.emit({ ...event, call: within(event.call) });
  } else if (event.type === "call" || event.type === "call_result") {
    run.emit({ ...event, call: within(event.call), parent: event.parent ? within(event.parent) : task });
  } else event.type satisfies NotRelayed | "result";
}

async function toTaskResult(
  runtime: Runtime,
  result: RunResult,
  { run, call: task }: Parent,
  counted: Spend,
): Promise<ToolResult | NeedsInput> {
  const { stop, text, error, session, usage, cost } = result;
  const spend = subtractSpend(result, counted);
  const [pending] = result.pending;
  if (stop === "waiting" && pending) {
    return { question: pending.question, state: { pending, counted: { usage, cost } } satisfies Paused, spend };
  }
  const denied = result.denied.map((denial) => ({ ...denial, call: `${task}/${denial.call}` }));
  // Short of `--on-ask fail`, a `denied` subagent has answered, and its refusals decide how the whole run ends.
  const answered = stop === "completed" || (stop === "denied" && run.approvals.onAsk !== "fail");
  const endsAll = !answered && (stop === "denied" || stop === "hook_stopped" || stop === "server_failed");
  const why = [`The agent stopped before it was done (${stop}).`, error].filter(Boolean).join(" ");
  const outcome = answered ? textResult(text) : errorResult(`${why}\n\n${await describeProgress(runtime, session)}`);
  return {
    ...outcome,
    spend,
    denied,
    child: session,
    halt: endsAll ? { reason: stop, message: error ?? stop } : undefined,
  };
}
