import { withJournal } from "../adapters/store/sessions.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import type { EntryOf, NewEntry } from "../core/entries.ts";
import { SessionError, type Store } from "../core/log.ts";
import type { Answer, Question } from "../core/question.ts";
import { openCalls, openQuestions, type State } from "../core/state.ts";
import { schemaFault } from "../gate/validate.ts";
import type { LateAnswer } from "./api.ts";

export function notWaiting(session: string | undefined): SessionError {
  return new SessionError("not_waiting", `Session ${session} is not waiting for an answer.`);
}

/** The questions that a late answer is for. It throws, before anything is logged, if the answer does not fit them. */
export async function matchAnswer(state: State, given: LateAnswer): Promise<EntryOf<"question">[]> {
  const open = openQuestions(state);
  if (open.length === 0) throw notWaiting(state.session?.id);
  const unknown = given.calls?.find((call) => !open.some((question) => question.call === call));
  if (unknown) {
    throw new SessionError(
      "no_call",
      `Call ${unknown} is not waiting. These are: ${open.map(({ call }) => call).join(", ")}.`,
    );
  }
  const questions = open.filter(({ call }) => given.calls?.includes(call) ?? true);
  await checkAnswer(
    questions.map(({ question }) => question),
    given,
  );
  return questions;
}

/** Throws unless an answer fills in what these questions ask for. */
export async function checkAnswer(questions: Question[], given: Answer): Promise<void> {
  if (!given.accept) return;
  if (given.content && !questions.some((question) => question.kind === "form")) {
    throw new SessionError("no_form", "The session waits for a yes or a no, and has no form to fill in.");
  }
  for (const question of questions) {
    if (question.kind !== "form") continue;
    const fault = await schemaFault(question.schema, { ...defaultsOf(question.schema), ...given.content }).catch(
      () => "",
    );
    if (!fault) continue;
    const error = new SessionError("bad_form", `The answer to "${question.message}" does not fit: ${fault}`);
    throw Object.assign(error, { form: question.schema });
  }
}

/** What the log keeps of an answer that no run is there to take. A grant holds for the session, and no longer. */
export async function answerEntries(state: State, given: LateAnswer): Promise<NewEntry[]> {
  const { calls: _, user, ...answer } = given;
  const questions = await matchAnswer(state, given);
  const isLasting = answer.accept && (answer.scope ?? "once") !== "once";
  const grants = questions.flatMap(
    ({ question }) => (isLasting && question.kind === "approval" && question.grant) || [],
  );
  return [
    ...grants.map((grant): NewEntry => ({ type: "grant", grant })),
    ...questions.map(({ call }): NewEntry => ({ type: "answer", call, answer, by: "user", user })),
  ];
}

/** Logs an answer, and runs nothing. It gives the calls that it was for. */
export function storeAnswer(store: Store, session: string, given: LateAnswer): Promise<string[]> {
  return withJournal(store, session, async ({ state, record }) => {
    const entries = await answerEntries(state, given);
    await record(...entries);
    return entries.flatMap((entry) => (entry.type === "answer" ? entry.call : []));
  });
}

/** Whether an answer was stored after the run had stopped, and nobody has acted on it yet. */
export function hasLateAnswer(state: State): boolean {
  const { stop } = state.run;
  return stop !== undefined && openCalls(state).some((call) => (call.state.answer?.seq ?? 0) > stop.seq);
}

function defaultsOf({ properties }: JsonObject): JsonObject {
  const fields = Object.entries(isObject(properties) ? properties : {});
  return Object.fromEntries(
    fields.flatMap(([name, field]) => (isObject(field) && "default" in field ? [[name, field.default]] : [])),
  );
}
