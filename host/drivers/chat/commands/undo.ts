import { resolve } from "node:path";
import type { Direction } from "../../../adapters/checkpoints/ledger.ts";
import { UsageError } from "../../../base/errors.ts";
import { undo } from "../../cli/undo.ts";
import { meaningsOf } from "../input/typed-path.ts";
import { type Chat, sessionOf } from "../state.ts";
import { notice } from "../view/blocks.ts";
import { splitWords } from "./command-files.ts";
import { chooseInChat } from "./undo-choice.ts";

export async function undoOrRedo(chat: Chat, direction: Direction, typed: string, signal: AbortSignal): Promise<void> {
  const { host, dialogs, print } = chat;
  const words = splitWords(typed.replace(/(^|\s)@/g, "$1"));
  const paths = words.filter((word) => word !== "--force");
  const unknown = paths.find((word) => word.startsWith("-"));
  if (unknown) throw new UsageError(`/${direction} takes files, folders and --force, but not ${unknown}.`);
  const session = sessionOf(chat);
  if (!session) return print(notice("info", `There is nothing to ${direction} yet.`));
  const { message, outcome } = await undo({
    session,
    direction,
    force: words.includes("--force"),
    only: paths.map((name) => ({
      name,
      meanings: meaningsOf(name, host.config).map((meaning) => resolve(host.config.workspace, meaning)),
    })),
    store: await host.store(),
    stateFolder: host.config.stateFolder,
    spelling: { undo: "/undo", redo: "/redo" },
    again: [`/${direction}`, typed.replace(/\s*--force\b/, "").trim()].filter(Boolean).join(" "),
    choose: chooseInChat(chat, signal),
    agree(plan, question) {
      print(notice("info", plan));
      return dialogs.confirm(question, signal);
    },
  });
  print(notice(outcome, message));
}
