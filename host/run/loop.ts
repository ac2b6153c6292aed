import { consult } from "../calls/consult.ts";
import { settleCalls } from "../calls/round.ts";
import { textPart } from "../core/content.ts";
import type { Event } from "../core/events.ts";
import { nextStep, type Step } from "../core/step.ts";
import { compact } from "./compact.ts";
import { requestReply } from "./reply.ts";
import { attempt } from "./retry.ts";
import type { Run } from "./run.ts";
import { survey } from "./survey.ts";

/** Folds the log, picks a step, performs it, and repeats. A fresh run and a resumed one differ only in their logs. */
export async function* loop(run: Run): AsyncGenerator<Event, void> {
  const { state } = run.journal;
  while (!state.run.stop) {
    const bounds = yield* run.events.during(survey(run));
    yield* run.events.during(perform(run, nextStep(state, bounds)));
  }
}

function perform(run: Run, step: Step): Promise<void> {
  switch (step.type) {
    case "request":
      return attempt(run, () => requestReply(run));
    case "calls":
      return settleCalls(run);
    case "compact":
      return attempt(run, () => compact(run, step.plan));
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
  const { block, stop, error } = await consult(run, { event: "stop", session, text: journal.state.answer });
  if (signal.aborted) return;
  if (error !== undefined) return journal.record({ type: "stop", reason: "error", message: error });
  if (stop !== undefined) return journal.record({ type: "stop", reason: "hook_stopped", message: stop });
  if (block === undefined) return journal.record({ type: "stop", reason: "completed" });
  return journal.record({ type: "input", source: "hook", parts: [textPart(`You are not done yet. ${block}`)] });
}
