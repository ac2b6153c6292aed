import type { Config } from "../../config/types.ts";
import { oneLine } from "../base/clip.ts";
import { LOG_VERSION, type SessionEntry } from "../core/entries.ts";

/** A session's first entry. Its title is the start of `words`, which are masked. */
export function openingOf(config: Config, id: string, words: string, user: string | undefined): SessionEntry {
  const { workspace, startedIn, file: configFile, withUser } = config;
  return {
    type: "session",
    version: LOG_VERSION,
    id,
    workspace,
    startedIn,
    configFile,
    ...(configFile && !withUser && { configAlone: true }),
    user,
    copied: 0,
    title: oneLine(words, 200),
  };
}
