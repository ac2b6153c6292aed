import type { UndoRequest } from "../../cli/undo.ts";
import type { Chat } from "../state.ts";
import { notice } from "../view/blocks.ts";

/** How an undo asks in the chat which changes are the user's own. */
export function chooseInChat({ dialogs, print }: Chat, signal: AbortSignal): NonNullable<UndoRequest["choose"]> {
  return (plan, question, choices) => {
    if (plan) print(notice("info", plan));
    const offered = choices.map((choice) => ({ ...choice, value: choice.key }));
    return dialogs.choose(question, offered, signal);
  };
}
