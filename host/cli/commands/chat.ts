import type { Command } from "commander";
import { UsageError } from "../../../config/errors.ts";
import { openConfig } from "../open-config.ts";
import { addRunFlags, flagsOf, type RunFlags, wantsChat } from "../run/flags.ts";

export function define(command: Command): void {
  addRunFlags(command)
    .argument("[prompt...]", "a first message")
    .action(async (words: string[], flags: RunFlags) => {
      const message = words.join(" ").trim();
      const isChat = wantsChat(flags);
      if (!isChat && !message)
        throw new UsageError('The chat needs a terminal, and prints only text. For one task: maitre run "the task"');
      const config = await openConfig(flags);
      if (!isChat) return (await import("../run/perform.ts")).performRun(config, flags, message);
      const { chatOnTerminal } = await import("../chat/index.ts");
      await chatOnTerminal(config, flagsOf(flags), { message, attach: flags.attach });
    });
}
