/** What a server that runs nothing itself adds to a log. */

import type { Config } from "../../../../../config/types.ts";
import type { Database } from "../../../../adapters/store/postgres/database.ts";
import { tasksIn } from "../../../../adapters/store/postgres/tasks.ts";
import { withJournal } from "../../../../adapters/store/sessions.ts";
import { createMask } from "../../../../base/secrets.ts";
import { textPart } from "../../../../core/content.ts";
import type { Ending, NewEntry } from "../../../../core/entries.ts";
import type { Journal } from "../../../../core/journal.ts";
import type { Store } from "../../../../core/log.ts";
import { openCalls, type State } from "../../../../core/state.ts";
import { MAY_HAVE_RUN, NOT_STARTED } from "../../../../gate/unfinished-calls.ts";
import { checkIsConversation, checkUnchanged } from "../../../../runtime/check-session.ts";
import { answerEntries, hasLateAnswer } from "../../../../runtime/late-answer.ts";
import { openingOf } from "../../../../runtime/opening.ts";
import { mergeFlags } from "../../../../runtime/run-settings.ts";
import type { RunOrder } from "../peers.ts";

/** The entries after which a worker needs only the log, and the prompt, which no log holds before the hooks have seen it. */
export async function entriesFor({ prompt, options }: RunOrder, state: State, config: Config): Promise<NewEntry[]> {
  const { session, answer, caller, expectedSeq } = options;
  checkUnchanged(session, state, expectedSeq);
  checkIsConversation(session, state);
  const flags = mergeFlags(state.run.flags, options);
  if (answer) return [{ type: "run", flags, continues: true, caller }, ...(await answerEntries(state, answer))];
  const run: NewEntry = { type: "run", flags, caller: { ...caller, queued: true } };
  if (state.session) return [run];
  return [openingOf(config, session, createMask(config.secrets)(prompt ?? ""), flags.user), run];
}

/** Cancels a run that waits for a worker or an answer, and drops what was left for the worker. */
export function callOffStored(store: Store & { database: Database }, session: string, user: string): Promise<void> {
  return withJournal(store, session, async (journal) => {
    await endRun(journal, { reason: "interrupted", user });
    await tasksIn(store.database).remove(session);
  });
}

/** Ends a run that no process is at, unless it has ended. */
export async function endRun({ state, record }: Journal, ending: Ending): Promise<void> {
  const { stop } = state.run;
  const isCalledOff = ending.reason === "interrupted";
  const isOpen = !stop || stop.handedOver || hasLateAnswer(state) || (isCalledOff && stop.reason === "waiting");
  if (!isOpen) return;
  const results = (isCalledOff ? openCalls(state) : []).map(({ block, state: call }): NewEntry => {
    const mayHaveRun = call.started !== undefined || call.question?.resume !== undefined;
    const text = mayHaveRun
      ? `The user interrupted this call. ${MAY_HAVE_RUN}`
      : `${NOT_STARTED}: the user interrupted the run.`;
    const question = call.question?.question;
    const args = (call.decision ?? (question?.kind === "approval" ? question : undefined))?.arguments ?? {};
    const status = mayHaveRun ? "interrupted" : "not_started";
    return {
      type: "finished",
      call: block.id,
      tool: block.name,
      arguments: args,
      status,
      content: [textPart(text)],
      digest: block.id,
    };
  });
  await record(...results, { type: "stop", ...ending });
}
