import { randomUUID } from "node:crypto";
import { formatRule } from "../../../../../config/edit/rule-text.ts";
import type { Config } from "../../../../../config/types.ts";
import type { Answer, Asker, Question } from "../../../../core/question.ts";
import { previewCall } from "../../../preview/call.ts";
import { HttpError } from "../errors.ts";
import type { AppQuestion, AppResult, AppStep } from "./wire.ts";

const WAIT_MS = 600_000;

/** Puts the questions of apps' calls to the person at the page, one step for each request. */
export interface AppQuestions {
  /** Gives the call's result, or its first question. */
  begin(user: string, call: (ask: Asker) => Promise<AppResult>): Promise<AppStep>;
  /** With no answer, the call goes on as it does when nobody is there to ask. */
  answer(id: string, user: string, answer: Answer | undefined): Promise<AppStep>;
}

export function createAppQuestions(config: () => Config): AppQuestions {
  const waiting = new Map<string, { user: string; answer(answer?: Answer): Promise<AppStep> }>();

  function begin(user: string, call: (ask: Asker) => Promise<AppResult>): Promise<AppStep> {
    let show: (question: AppQuestion) => void;
    const nextStep = () => Promise.race([done, new Promise<AppStep>((resolve) => (show = resolve))]);

    const ask: Asker = async (question, context) => {
      const shown = await describe(question, context.call, config());
      return new Promise((resolve) => {
        const timer = setTimeout(settle, WAIT_MS).unref();
        function settle(answer?: Answer): void {
          clearTimeout(timer);
          waiting.delete(shown.id);
          resolve(answer);
        }
        function answer(given?: Answer): Promise<AppStep> {
          settle(given);
          return nextStep();
        }
        waiting.set(shown.id, { user, answer });
        show(shown);
      });
    };

    const done = call(ask);
    return nextStep();
  }

  return {
    begin,
    async answer(id, user, answer) {
      const question = waiting.get(id);
      if (question?.user === user) return question.answer(answer);
      throw new HttpError(409, "not_waiting", "That question no longer waits for an answer. Try again in the app.");
    },
  };
}

async function describe(question: Question, call: string, config: Config): Promise<AppQuestion> {
  const step = { type: "question", id: randomUUID() } as const;
  const askedAt = Date.now();
  if (question.kind !== "approval") return { ...step, pending: { call, askedAt, tool: "", arguments: {}, question } };
  const { tool, arguments: args, grant } = question;
  const pending = { call, askedAt, tool, arguments: args, question, preview: await previewCall(question, config) };
  return { ...step, pending, rule: grant && formatRule(grant.rule) };
}
