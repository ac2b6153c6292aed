import { changedNames } from "../../../adapters/checkpoints/changed-files.ts";
import { copyCheckpoints } from "../../../adapters/checkpoints/ledger.ts";
import { type Moment, netChanges } from "../../../adapters/checkpoints/net-changes.ts";
import { forkSession, streamEntries, withJournal } from "../../../adapters/store/sessions.ts";
import { clip, oneLine } from "../../../base/clip.ts";
import { UsageError } from "../../../base/errors.ts";
import { count } from "../../../base/units.ts";
import { textOf, textPart } from "../../../core/content.ts";
import { newSessionId } from "../../../core/session-id.ts";
import { type UserMessage, userMessages } from "../../../core/user-messages.ts";
import { undo } from "../../cli/undo.ts";
import { offerChoices } from "../offer.ts";
import { isShellOutput } from "../shell.ts";
import { type Chat, sessionOf } from "../state.ts";
import { notice } from "../view/blocks.ts";
import { checkpointsOf } from "./diff.ts";
import { chooseInChat } from "./undo-choice.ts";

const typedIn = ({ parts }: UserMessage) => textOf(parts.slice(0, 1));

/** Goes on in a fork that ends before one of the user's messages, and gives them that message to edit. */
export async function goBack(chat: Chat, number: string, signal: AbortSignal): Promise<void> {
  const { host, print } = chat;
  const session = sessionOf(chat);
  const store = await host.store();
  const messages = session ? await userMessages(streamEntries(store, session)) : [];
  if (!session || messages.length === 0) return print(notice("info", "There is no message to go back to."));
  const message = await pickMessage(chat, messages, number, signal);
  if (!message) return;
  const since = {
    seq: message.seq,
    at: message.at,
    label: oneLine(host.mask(typedIn(message)), 80),
  };
  if (!(await settleFiles(chat, session, since, signal))) return print(notice("info", "Nothing was changed."));

  const copy = newSessionId();
  await forkSession(store, session, copy, message.lengthBefore);
  copyCheckpoints(host.config.stateFolder, session, copy);
  await withJournal(store, copy, async (journal) => {
    const kept = changedNames((await netChanges(checkpointsOf(chat, copy), since)).changes).join(", ");
    const note = `The user went back to this point of the conversation. These files keep changes that were made after it, so read them again before you rely on them: ${clip(kept, 2000)}`;
    if (kept) await journal.record({ type: "input", source: "note", parts: [textPart(note)] });
    chat.state = journal.state;
  });
  chat.shellOutput.unshift(...message.parts.filter((part) => part.type === "text").filter(isShellOutput));
  // What was queued was meant for the conversation that is left behind.
  chat.editor.restore([typedIn(message), ...chat.queue.splice(0).map(({ text }) => text)]);
  print(notice("done", `Went back to before "${since.label}". The conversation as it was: /resume ${session}`));
}

async function pickMessage(chat: Chat, messages: UserMessage[], number: string, signal: AbortSignal) {
  if (number === "") {
    const choices = messages.map((value, index) => ({ value, label: `${index + 1}. ${oneLine(typedIn(value), 300)}` }));
    return offerChoices(chat, "Go back to before which message?", choices.reverse(), signal);
  }
  const message = messages[Number(number) - 1];
  if (message) return message;
  throw new UsageError(
    `You have sent ${count(messages.length, "message")}, and none is number ${number}. /back alone lists them.`,
  );
}

/** Restores the files if the user wants that. It says whether they still want to go back. */
async function settleFiles(chat: Chat, session: string, since: Moment, signal: AbortSignal): Promise<boolean> {
  const { host, dialogs, print } = chat;
  const choices = [
    { key: "y", label: "Yes, restore the files too", value: "restore" },
    { key: "n", label: "No, keep the files as they are", value: "keep" },
  ];
  let answer: string | undefined = "keep";
  if (host.config.checkpoints === "never") print(notice("info", "The files stay as they are: `checkpoints` is never."));
  const { message, outcome } = await undo({
    session,
    since,
    direction: "undo",
    store: await host.store(),
    stateFolder: host.config.stateFolder,
    spelling: { undo: "/undo", redo: "/redo" },
    async choose(plan, question, offered) {
      const shown = offered.map((one) =>
        one.key === "c" ? { key: "n", label: "Leave all the files as they are" } : one,
      );
      answer = await chooseInChat(chat, signal)(plan, question, shown);
      return answer;
    },
    async agree(plan) {
      print(notice("info", plan));
      answer = await dialogs.choose("Restore these files?", choices, signal);
      return answer === "restore";
    },
  });
  if (outcome !== "info") print(notice(outcome, message));
  return answer !== undefined;
}
