import type { Command } from "commander";
import { addRunFlags, flagsOf, type RunFlags, wantsChat } from "../run/flags.ts";
import { printRun } from "../run/print-run.ts";
import { readPrompt } from "../run/stdin.ts";
import { addHereFlag, reopenSession } from "../sessions/find.ts";
import { report } from "../terminal.ts";

export function define(command: Command): void {
  addRunFlags(addHereFlag(command))
    .argument("[id]", 'the session, or the start of its id; by default "last", the newest in this workspace')
    .argument(
      "[prompt...]",
      "a new message; without one, the session goes on from where it stopped, or opens in the chat",
    )
    .action(async (given: string | undefined, words: string[], flags: RunFlags) => {
      const { id, state, config } = await reopenSession(given, flags, { command: "resume", words });
      const isIdle = words.length === 0 && state.run.stop?.reason === "completed";
      if (isIdle && wantsChat(flags)) {
        const { chatOnTerminal } = await import("../../chat/index.ts");
        return chatOnTerminal(config, flagsOf(flags), { session: id, attach: flags.attach });
      }
      if (isIdle && !flags.quiet) report("info", `This session is complete. To go on: maitre resume ${id} "a message"`);
      const kept = state.run.flags;
      await printRun(config, flags, await readPrompt(words, false, flags.stdin), { session: id, kept });
    });
}
