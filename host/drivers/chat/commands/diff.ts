import { checkpointRepoOf } from "../../../adapters/checkpoints/index.ts";
import type { CheckpointRepo } from "../../../adapters/checkpoints/paths.ts";
import { createSystem } from "../../../adapters/system/index.ts";
import { showChanges } from "../../session-diff.ts";
import { meaningsOf } from "../input/typed-path.ts";
import { bold, dim, hang, safeLine } from "../screen/text.ts";
import { type Chat, sessionOf } from "../state.ts";
import { notice, previewLines } from "../view/blocks.ts";

/** For reading only. The one process that this may start is a brief merge. */
export function checkpointsOf({ host: { config } }: Pick<Chat, "host">, session: string): CheckpointRepo {
  return checkpointRepoOf(config, session, createSystem(config.env).spawn);
}

/** Prints what the session's calls have changed, less what was undone, in all files or those at a path. */
export async function showDiff(chat: Chat, path: string): Promise<void> {
  const { print, host } = chat;
  const summary = await showChanges(checkpointsOf(chat, sessionOf(chat) ?? "none"), host.config, {
    path,
    meanings: meaningsOf(path.replace(/^@?"?|"$/g, ""), host.config),
    spelling: { all: "/diff", one: "/diff" },
    show: (name, facts, text) =>
      print((width) => [
        "",
        ...hang("", `${bold(safeLine(name))} ${dim(safeLine(facts))}`, width),
        ...(text ? previewLines({ kind: "diff", text }, width) : []),
      ]),
  });
  print(notice("info", summary));
}
