import type { Command } from "commander";
import { addRunFlags, type RunFlags } from "../run/flags.ts";
import { performRun } from "../run/perform.ts";
import { readPrompt } from "../run/stdin.ts";
import { reopenSession } from "../sessions/find.ts";

export function define(command: Command): void {
  addRunFlags(command)
    .argument("[id]", 'the session, or the start of its id; by default "last", the newest in this workspace')
    .argument("[prompt...]", "a new message; without one, the session goes on from where it stopped")
    .action(async (given: string | undefined, words: string[], flags: RunFlags) => {
      const { id, entries, config } = await reopenSession(given, flags);
      const kept = entries.findLast((entry) => entry.type === "run")?.flags;
      await performRun(config, flags, await readPrompt(words, false), { session: id, kept });
    });
}
