import { isHandingOver } from "../core/hand-over.ts";
import { lastRound } from "../core/state.ts";
import type { ToolResult } from "../core/tool.ts";
import { authorizeCall, judgeCall, reauthorizeCall } from "./authorize.ts";
import type { Call, CallScope, Suspended } from "./call-scope.ts";
import { executeCall } from "./execute.ts";
import { type CallOutcome, recordResult, refusal } from "./finish.ts";
import { dropAfter, interrupted, notStarted, outcomeUnknown } from "./unfinished-calls.ts";

/** A call that is `waiting` or `handed_over` has no result yet, and stays open in the log. */
type GateResult = { kind: "finished"; result: ToolResult } | { kind: "waiting" } | { kind: "handed_over" };

/**
 * The one way that a call runs, whoever made it: validate, rules, hooks, approval, execute, hooks, trim.
 * It picks up from whatever the log says of the call.
 */
export async function passGate(scope: CallScope, call: Call): Promise<GateResult> {
  const outcome = await decideAndRun(scope, call);
  if (outcome.kind === "finished") return { kind: "finished", result: await recordResult(scope, outcome) };
  if (outcome.kind === "waiting" && !scope.signal.aborted) return outcome;
  if (!call.parent && isHandingOver(scope.signal, scope.journal.state)) return { kind: "handed_over" };
  return { kind: "finished", result: await abandonCall(scope, call, "the run was interrupted") };
}

/** For a caller that cannot wait, such as a script. */
export async function passGateNow(scope: CallScope, call: Call): Promise<ToolResult> {
  const passed = await passGate(scope, call);
  if (passed.kind === "finished") return passed.result;
  return abandonCall(scope, call, "it needs an answer that cannot be had now");
}

/** Answers a call that will not be run, with the truth about what it may already have done. */
export async function abandonCall(scope: CallScope, call: Call, why: string): Promise<ToolResult> {
  const { started, question, task } = scope.journal.state.calls.get(call.id) ?? {};
  if (task) await call.tool?.cancelTask?.(task.id);
  if (started && !started.readOnly) return recordResult(scope, await outcomeUnknown(scope, started));
  return recordResult(scope, question?.resume || task ? interrupted(scope, call) : notStarted(call, why));
}

async function decideAndRun(scope: CallScope, call: Call): Promise<CallOutcome | Suspended> {
  const { started, question, decision } = scope.journal.state.calls.get(call.id) ?? {};
  const { ending } = scope.journal.state.run;
  const task = call.tool && !call.parent ? scope.journal.state.calls.get(call.id)?.task : undefined;
  if (started && !started.readOnly && !call.tool?.resumable && !task) return outcomeUnknown(scope, started);
  if (scope.signal.aborted || (ending && task && !started)) return { kind: "aborted" };
  if (ending && !started) return notStarted(call, "the run was ending");
  if (!call.tool) return refusal(call, "invalid", call.fault);
  const dropped = dropAfter(scope, call, lastRound(scope.journal.state)?.declined);
  if (dropped) return dropped;

  const judged =
    (question?.resume || task) && decision
      ? await reauthorizeCall(scope, call, decision.arguments)
      : await judgeCall(scope, call);
  if (task && judged.kind === "finished") await call.tool.cancelTask?.(task.id);
  const authorized = judged.kind === "judged" ? await authorizeCall(scope, judged) : judged;
  return authorized.kind === "authorized" ? executeCall(scope, authorized, passGateNow) : authorized;
}
