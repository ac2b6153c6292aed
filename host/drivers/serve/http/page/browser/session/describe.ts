import { oneLine } from "../../../../../../base/clip.ts";
import type { StopReason } from "../../../../../../core/entries.ts";
import type { RunResult } from "../../../../../../core/events.ts";
import type { Question } from "../../../../../../core/question.ts";
import { describeCall } from "../../../../../describe.ts";
import type { ServiceEvent } from "../../../wire.ts";

const ENDINGS: Record<StopReason, string> = {
  completed: "The run is complete.",
  waiting: "The run waits for an answer.",
  interrupted: "The run was interrupted.",
  error: "The run failed.",
  server_failed: "The run stopped, because a server failed.",
  max_turns: "The run stopped at its limit of turns.",
  max_cost: "The run stopped at its limit of cost.",
  max_tokens: "The run stopped at its limit of tokens.",
  max_time: "The run stopped at its limit of time.",
  stuck: "The run stopped, because the model was repeating itself.",
  context_full: "The run stopped, because the conversation is too long for the model.",
  output_cut: "The run stopped, because the model's reply was cut off.",
  hook_stopped: "A hook stopped the run.",
  refused: "The model refused to go on.",
  denied: "The run stopped, because a call was refused.",
};

export function describeEnding({ stop, error }: RunResult): string {
  return [ENDINGS[stop], error].filter(Boolean).join("\n");
}

/** A reply's questions are answered in any order, so the name of a tool or a server does not say which one is meant. */
export function describeQuestion(question?: Question): string {
  // What a server asks while its call runs is not in the log, so only a page that was following knows it.
  if (!question) return "The question of a server";
  if (question.kind === "approval") return describeCall(question.tool, question.arguments);
  return `The question "${oneLine(question.message, 160)}" of ${question.server}`;
}

export function describeAnswer(answer: Extract<ServiceEvent, { type: "answer" }>, question?: Question): string {
  const isApproval = question?.kind === "approval";
  const subject = describeQuestion(question);
  if (answer.by)
    return `${subject} was declined by ${answer.user ? `${answer.user}'s` : "a"} client: ${answer.reason}.`;
  const verb = answer.accept ? (isApproval ? "approved" : "answered") : "refused";
  return `${subject} was ${verb}${answer.user ? ` by ${answer.user}` : ""}${answer.reason ? `: ${answer.reason}` : "."}`;
}
