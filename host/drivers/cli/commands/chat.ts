import type { Command } from "commander";
import { UsageError } from "../../../base/errors.ts";
import { textPart } from "../../../core/content.ts";
import { openConfig } from "../open-config.ts";
import { addRunFlags, flagsOf, type RunFlags, wantsChat } from "../run/flags.ts";

interface Options extends RunFlags {
  resume?: string | true;
}

export function define(command: Command): void {
  addRunFlags(command)
    .argument("[prompt...]", "a first message")
    .option("-r, --resume [id]", "take up a session, by default the newest in this workspace")
    .action(async (words: string[], options: Options) => {
      const message = words.join(" ").trim();
      if (wantsChat(options)) return openChat(message, options);
      if (!message || options.resume)
        throw new UsageError("The chat needs a terminal, and prints only text. Use maitre run, or maitre resume.");
      await (await import("../run/print-run.ts")).printRun(await openConfig(options), options, textPart(message));
    });
}

async function openChat(message: string, options: Options): Promise<void> {
  const { resume, attach } = options;
  const retry = { command: "chat --resume", words: message ? [message] : [] };
  const { config, id } = resume
    ? await (await import("../sessions/find.ts")).reopenSession(resume === true ? undefined : resume, options, retry)
    : { config: await openConfig(options), id: undefined };
  const { chatOnTerminal } = await import("../../chat/index.ts");
  await chatOnTerminal(config, flagsOf(options), { message, attach, session: id });
}
