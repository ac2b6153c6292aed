import { type JsonObject, stringifyJson } from "../../../../../base/json.ts";
import type { Client } from "../../page/browser/client/client.ts";
import type { AppQuestion, AppRequest, AppResult, AppStep } from "../wire.ts";

/** Shows a question, and gives the person's answer, or nothing once the signal aborts. */
export type AskPerson = (question: AppQuestion, signal: AbortSignal) => Promise<JsonObject | undefined>;

export type SendRequest = (request: AppRequest, signal: AbortSignal) => Promise<AppResult>;

/** Sends an app's requests to the service. While a question is open the next ones wait, since its answer may cover them. */
export function createSender(client: Client, path: string, ask: AskPerson): SendRequest {
  let asking: Promise<unknown> = Promise.resolve();
  const granted: string[] = [];

  /** A call has its server's time limit, and none of the page's. */
  function post(to: string, body: JsonObject, keepalive = false): Promise<AppStep> {
    return client.readJson(to, { method: "POST", body: stringifyJson(body), signal: null, keepalive });
  }

  /** Calls that were sent together have all been asked about before the first answer, which may allow the others too. */
  async function decide(question: AppQuestion, askedAfter: number, signal: AbortSignal) {
    if (signal.aborted) return undefined;
    const { rule } = question;
    if (rule && granted.includes(rule, askedAfter)) return { accept: true };
    const answer = await ask(question, signal);
    if (rule && answer?.scope === "session") granted.push(rule);
    return answer;
  }

  return async (request, signal) => {
    await asking;
    signal.throwIfAborted();
    const askedAfter = granted.length;
    let step = await post(path, request);
    // Whoever has refused a call needs no note of that.
    let isRefused = false;
    while (step.type === "question") {
      const question = step;
      const to = `v1/app-questions/${question.id}`;
      const answered = asking.then(() => decide(question, askedAfter, signal));
      asking = answered;
      const answer = await answered;
      isRefused = answer?.accept === false;
      step = await post(to, answer ?? { accept: null }, !answer);
    }
    return isRefused ? { ...step, fault: undefined } : step;
  };
}
