import type { Limits } from "../../config/types.ts";
import { oneLine } from "../base/clip.ts";
import { count } from "../base/units.ts";
import { type CompactionPlan, planAfterOverflow, planCompaction } from "./compaction.ts";
import { textOf } from "./content.ts";
import type { Ending } from "./entries.ts";
import { planFileClearing } from "./file-limits.ts";
import { historyTokens, settingsTokens } from "./history.ts";
import { spendLimit, turnLimit } from "./limits.ts";
import { isAnswered, openCalls, openQuestions, type State } from "./state.ts";
import { detectRepetition } from "./stuck.ts";

export type Step =
  | { type: "request" }
  | { type: "calls" }
  | { type: "nudge"; source: "cut" | "stuck" | "note"; text: string }
  | { type: "compact"; plan: CompactionPlan }
  /** The model has answered. A hook may still send it back to work. */
  | { type: "conclude" }
  | { type: "stop"; ending: Ending };

/** What bears on the next step, and is not in the log. */
export interface StepContext {
  limits: Limits;
  window: number;
  compactAt: number;
  /** The run was interrupted, or is out of time. */
  aborted?: Ending;
  /** Another process will carry the run on. Open calls stay open for it. */
  handingOver?: boolean;
  /** A required server has failed. Open calls stay open, so that a later run can still make them. */
  failed?: Ending;
  /** This is a subagent, and a run above it has reached its limit. */
  overspent?: Ending;
}

const MAX_CONTINUATIONS = 3;
const MAX_BLANKS = 3;
/** How often `stop` hooks may send back a model that makes no call in between. */
const MAX_IDLE_RETURNS = 5;
const ASK_AGAIN = "Your reply was empty. Go on with the task, or give your answer.";
const CARRY_ON = "Your reply was cut off. Carry on from exactly where it stopped, and repeat nothing.";
const STUCK_WARNING =
  "You have made the same calls several times, with the same results. Try another way, or say what blocks you. " +
  "If you repeat them again, the run will be stopped.";

export function nextStep(state: State, context: StepContext): Step {
  const { run } = state;
  if (context.handingOver) return stop({ reason: "interrupted", handedOver: true });
  const ending = run.ending ?? context.aborted;
  if (context.failed && !ending) return stop(context.failed);
  if (openCalls(state).length > 0) {
    const waiting = !ending && openQuestions(state).some((question) => question.seq > run.resumedSeq);
    return waiting ? stop({ reason: "waiting" }) : { type: "calls" };
  }
  if (ending) return stop(ending.reason === "max_time" ? blameStopHook(state, ending) : ending);
  if (isAnswered(state)) return { type: "conclude" };

  const repeating = detectRepetition(state);
  const limit = turnLimit(run.turns, context.limits) ?? spendLimit(run.spend, context.limits) ?? context.overspent;
  if (repeating === "stuck")
    return stop(blameStopHook(state, { reason: "stuck", message: "The model kept making the same calls." }));
  if (run.cuts > MAX_CONTINUATIONS) {
    return stop({ reason: "output_cut", message: "The reply kept hitting the output limit (model.maxOutputTokens)." });
  }
  if (run.blanks >= MAX_BLANKS) {
    return stop({
      reason: "error",
      message: `The model gave ${run.blanks} empty replies in a row. Try again, or use another model.`,
    });
  }
  if ((run.sentBack?.idle ?? 0) >= MAX_IDLE_RETURNS) {
    return stop(blameStopHook(state, { reason: "stuck", message: "The model kept answering without doing more." }));
  }
  if (limit) return stop(blameStopHook(state, limit));
  if (repeating === "warn") return { type: "nudge", source: "stuck", text: STUCK_WARNING };
  if (endsEmpty(state)) return { type: "nudge", source: "note", text: ASK_AGAIN };
  if (endsMidReply(state)) return { type: "nudge", source: "cut", text: CARRY_ON };
  return makeRoom(state, context) ?? { type: "request" };
}

function stop(ending: Ending): Step {
  return { type: "stop", ending };
}

/** A run that a hook kept from ending says so, since the limit alone would hide the cause. */
function blameStopHook({ run: { sentBack } }: State, ending: Ending): Ending {
  if (!sentBack) return ending;
  const { times, last } = sentBack;
  const hook = `The stop hook "${last.stopHook}" sent the model back ${count(times, "time")}, last with:`;
  return { ...ending, message: `${ending.message}\n${hook} ${oneLine(textOf(last.parts), 300)}` };
}

function endsEmpty({ history }: State): boolean {
  const last = history.at(-1);
  return last?.type === "round" && last.calls.length === 0 && last.reply.stop === "end";
}

function endsMidReply({ history }: State): boolean {
  const last = history.at(-1);
  return last?.type === "round" && last.calls.length === 0 && last.reply.stop !== "pause";
}

function makeRoom(state: State, { window, compactAt }: StepContext): Step | undefined {
  const files = planFileClearing(state.history);
  if (files) return { type: "compact", plan: { tier: "stubs", upTo: 0, files } };
  const { overflow } = state.run;
  const urgent = overflow || state.tokens > window;
  if (!urgent && state.tokens < compactAt) return undefined;
  const context = { compactAt, window };
  const plan = overflow ? planAfterOverflow(state, context) : planCompaction(state, context, urgent);
  if (plan) return { type: "compact", plan };
  // Our sizes are estimates, so the run ends only once the service has refused the prompt.
  return overflow ? stop({ reason: "context_full", message: explainFullWindow(state) }) : undefined;
}

function explainFullWindow({ settings, history, run }: State): string {
  const [fixed, messages] = [settingsTokens(settings), historyTokens(history)];
  const advice =
    fixed > messages
      ? "Deny or defer some tools (see maitre tools), or use a model with a larger window."
      : "Shorten the prompt, its attachments or the memory files, start a new session, or use a model with a larger window.";
  const said = run.failures.at(-1)?.message;
  return (
    `The prompt does not fit the model's window, and nothing more can be compacted: the tools and instructions take ` +
    `about ${fixed} tokens, and the messages that must be kept about ${messages}. ${advice}${said ? ` (${said})` : ""}`
  );
}
