import type { Answer } from "../../core/question.ts";

const REASONS = {
  declined: "it does not say whether a person saw the question",
  unanswered: "the question ended with no answer",
  unshown: "it cannot show such a question",
  unoffered: "it gave a choice that was not offered",
};

/** A client with nobody at it declines just as a person does, so its no is never told as its user's. */
export function clientRefusal(why: keyof typeof REASONS): Answer {
  return { accept: false, byClient: true, reason: REASONS[why] };
}
