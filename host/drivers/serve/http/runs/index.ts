import { type AnswerSession, createAnswer } from "./answer.ts";
import { type Cancel, createCancel } from "./cancel.ts";
import { type CarryOn, createCarryOn } from "./carry-on.ts";
import type { ServiceParts } from "./parts.ts";
import { createPrompts, type Prompts } from "./prompts.ts";
import { createStarter } from "./starter.ts";

/** What callers can do to sessions. Each resolves once the log holds the request, and no restart can lose it. */
export interface Runs extends Prompts {
  answer: AnswerSession;
  cancel: Cancel;
  carryOn: CarryOn;
}

export function createRuns(parts: ServiceParts): Runs {
  const starter = createStarter(parts);
  const cancel = createCancel(parts, starter);
  return {
    ...createPrompts(parts, starter, cancel),
    answer: createAnswer(parts, starter),
    cancel,
    carryOn: createCarryOn(parts, starter),
  };
}
