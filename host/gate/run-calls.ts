import { declinedIn } from "../core/declined.ts";
import { lastRound, openCalls, type Round } from "../core/state.ts";
import { askApproval, earlierAnswer, judgeCall, markOutdated } from "./authorize.ts";
import type { Call, CallScope } from "./call-scope.ts";
import { recordResult } from "./finish.ts";
import { maySend } from "./flow/intake.ts";
import { abandonCall, passGate } from "./gate.ts";
import { resolveBlock } from "./resolve.ts";
import { createSchedule, settleAll } from "./schedule.ts";
import { dropAfter } from "./unfinished-calls.ts";

const CUT_OFF = "your reply was cut off. Make the call again, and split long content over several smaller calls";

/** Takes the open calls of the last reply through the gate, until each has its result or waits. */
export async function runOpenCalls(scope: CallScope): Promise<void> {
  const { state } = scope.journal;
  const stop = lastRound(state)?.reply.stop;
  if (stop !== "end")
    return abandonCalls(scope, stop === "cut" || stop === "window" ? CUT_OFF : "the reply did not end");

  const schedule = createSchedule();
  const waiting: Call[] = [];
  const settle = async (call: Call) => {
    const blocked = waiting.some((earlier) => !earlier.readOnly || !call.readOnly);
    const dropped = blocked && dropAfter(scope, call, firstDeclined(scope, waiting));
    if (dropped) return void (await recordResult(scope, dropped));
    if (blocked) await askAhead(scope, call);
    if (blocked || (await passGate(scope, call)).kind !== "finished") waiting.push(call);
  };
  const calls = await Promise.all(openCalls(state).map(({ block }) => markOutdated(scope, resolveBlock(scope, block))));
  await settleAll(calls.map((call) => schedule(call.readOnly, () => settle(call), maySend(scope, call))));
}

export async function abandonCalls(scope: CallScope, why: string): Promise<void> {
  for (const { block } of openCalls(scope.journal.state)) await abandonCall(scope, resolveBlock(scope, block), why);
}

/** A refusal may have come for a call that still waits its turn. */
function firstDeclined(scope: CallScope, waiting: Call[]): Round["declined"] {
  for (const { id, name } of waiting) {
    const { question, answer: given } = scope.journal.state.calls.get(id) ?? {};
    const declined = declinedIn(given);
    if (question?.question.kind === "approval" && declined) return { tool: name, ...declined };
  }
  return undefined;
}

/** A call behind a waiting one cannot run yet. Its approval is asked for now, so the user can answer both at once. */
async function askAhead(scope: CallScope, call: Call): Promise<void> {
  if (!call.tool || scope.journal.state.calls.get(call.id)?.question?.resume) return;
  const judged = await judgeCall(scope, call);
  if (judged.kind === "judged" && judged.verdict.verdict === "ask" && !earlierAnswer(scope, judged.call)) {
    await askApproval(scope, judged);
  }
}
