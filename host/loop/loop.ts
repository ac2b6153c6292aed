import { count } from "../base/units.ts";
import { textPart } from "../core/content.ts";
import type { Ending } from "../core/entries.ts";
import type { Event } from "../core/events.ts";
import { unapprovedCalls } from "../core/state.ts";
import { nextStep, type Step } from "../core/step.ts";
import { runOpenCalls } from "../gate/run-calls.ts";
import { runHooks } from "../gate/run-hooks.ts";
import { compact } from "./compact.ts";
import { prepareStep } from "./prepare-step.ts";
import { requestReply } from "./reply.ts";
import { callModel } from "./retry.ts";
import type { Run } from "./run.ts";

/** Folds the log, picks a step, performs it, and repeats. A fresh run and a resumed one differ only in their logs. */
export async function* loop(run: Run): AsyncGenerator<Event, void> {
  const { state } = run.journal;
  for (let isFirst = true; !state.run.stop; isFirst = false) {
    const context = yield* run.events.during(prepareStep(run, isFirst));
    const step = nextStep(state, context);
    // Only a request goes ahead of the servers. Any other step is picked again once they have started.
    if (!context.ahead || step.type === "request") yield* run.events.during(perform(run, step, context.ahead));
  }
}

function perform(run: Run, step: Step, ahead: boolean): Promise<void> {
  switch (step.type) {
    case "request":
      return callModel(run, () => requestReply(run, ahead));
    case "calls":
      return runOpenCalls(run);
    case "compact":
      return callModel(run, () => compact(run, step.plan));
    case "nudge":
      return run.journal.record({ type: "input", source: step.source, parts: [textPart(step.text)] });
    case "conclude":
      return conclude(run);
    case "stop":
      return run.journal.record({ type: "stop", ...step.ending });
  }
}

/** The model has answered. The run is complete unless a hook objects. */
async function conclude(run: Run): Promise<void> {
  const { journal, session, signal } = run;
  const { state } = journal;
  const blocked = state.run.sentBack?.times ?? 0;
  const { block, stopHook, stop, error } = await runHooks(run, { event: "stop", session, text: state.answer, blocked });
  if (signal.aborted) return;
  if (error !== undefined) return journal.record({ type: "stop", reason: "error", message: error });
  if (stop !== undefined) return journal.record({ type: "stop", reason: "hook_stopped", message: stop });
  if (block === undefined) return journal.record({ type: "stop", ...endingOfAnswer(run) });
  return journal.record({
    type: "input",
    source: "hook",
    stopHook,
    parts: [textPart(`You are not done yet. ${block}`)],
  });
}

/** An answer that had to do without an approval is no success, unless the user chose that. */
function endingOfAnswer({ journal, approvals }: Run): Ending {
  const lacking = unapprovedCalls(journal.state);
  if (lacking.length === 0 || approvals.onAsk === "deny") return { reason: "completed" };
  const tools = [...new Set(lacking.map(({ tool }) => tool))].join(", ");
  const calls = count(lacking.length, "call");
  return {
    reason: "denied",
    message: `The model answered without ${calls} that nobody was there to approve: ${tools}.`,
  };
}
