import { unlessAborted } from "../base/abort.ts";
import type { EntryOf, NewEntry } from "../core/entries.ts";
import type { Answer, Question } from "../core/question.ts";
import type { CallScope, Suspended } from "./call-scope.ts";

export type Answered = Pick<EntryOf<"answer">, "answer" | "by">;
export type AskResult = ({ kind: "answered" } & Answered) | Suspended;
type QuestionEntry = Extract<NewEntry, { type: "question" }>;

const NOBODY = "Nobody was there to ask.";

/** Logs a question and gets its answer: from the `--on-ask` flag, from a person, or by default. */
export async function ask(scope: CallScope, entry: QuestionEntry, canWait: boolean): Promise<AskResult> {
  await scope.journal.record(entry);
  if (canWait && scope.approvals.onAsk === "wait") return { kind: "waiting" };
  const found = await findAnswer(scope, entry.call, entry.question);
  if (found.kind === "answered") await recordAnswer(scope, entry, found);
  return found;
}

/** Logs an answer, whether it came at once or days later, and makes any grant that came with it. */
export async function recordAnswer(
  scope: CallScope,
  { call, question }: QuestionEntry,
  { answer: given, by }: Answered,
): Promise<void> {
  const { user, ...answer } = given;
  await scope.journal.record({ type: "answer", call, answer, by, ...(user && { user }) });
  if (question.kind !== "approval" || !answer.accept || (answer.scope ?? "once") === "once") return;
  const prefix = question.prefix && answer.grant && { ...question.prefix, rule: answer.grant.rule };
  const grant = prefix ?? question.grant;
  const isSaved = answer.scope === "always" && (prefix !== undefined || question.always);
  if (grant) await scope.approvals.grant(grant, isSaved ? "always" : "session");
}

export async function findAnswer(scope: CallScope, call: string, question: Question): Promise<AskResult> {
  const { approvals, signal } = scope;
  const { onAsk } = approvals;
  if (question.kind === "approval" && onAsk)
    return { kind: "answered", answer: { accept: onAsk === "allow" }, by: "flag" };
  if (approvals.ask) {
    const answer: Answer | undefined = await unlessAborted(approvals.ask(question, { call, signal }), signal);
    if (signal.aborted) return { kind: "aborted" };
    if (answer) return { kind: "answered", answer, by: !answer.accept && answer.byClient ? "client" : "user" };
  }
  if (question.kind !== "approval") {
    const why =
      onAsk === "wait" ? "one in the legacy protocol cannot outlast its call" : "there is no terminal to ask on";
    const message = `Declined a question from ${question.server}, since ${why}: ${question.message}`;
    scope.emit({ type: "warning", message: scope.mask(message) });
  }
  return { kind: "answered", answer: { accept: false, reason: NOBODY }, by: "default" };
}
