import { dirname, join } from "node:path";
import type { Command } from "commander";
import { starterText } from "../../../../config/edit/starter.ts";
import { configIn } from "../../../../config/find.ts";
import { kindAt, resolvePath } from "../../../../config/paths.ts";
import { readDotenv } from "../../../../config/read/dotenv.ts";
import { commandLine } from "../command-line.ts";
import { ignoreDotenv, warnIfCommitted } from "../dotenv-in-git.ts";
import { createConfig } from "../edit-config.ts";
import { askForModel, lacksKey } from "../offer-model.ts";
import { isInteractive, print } from "../terminal.ts";

export function define(command: Command): void {
  command.option("--config <file>", "write this file instead").action(async ({ config }: { config?: string }) => {
    const here = process.cwd();
    const file = config ? resolvePath(here, config, process.env) : (configIn(here) ?? join(here, "agent.yaml"));
    const env = { ...readDotenv(dirname(file)), ...process.env };
    const isKeyless = await lacksKey(env);
    const model = isKeyless && isInteractive() && !kindAt(file) ? await askForModel(env) : undefined;
    const text = starterText(file);
    await createConfig(file, model ? text.replace(/^model:.*/m, () => `model: ${JSON.stringify(model)}`) : text);
    await ignoreDotenv(dirname(file));
    await warnIfCommitted(dirname(file));
    const key = isKeyless && !model ? "set ANTHROPIC_API_KEY (or add `-m local` to run with no key), " : "";
    const [tools, run] = ["tools", "run"].map((name) => commandLine([name], { config }));
    print(`Next: ${key}see the tools with \`${tools}\`, and try \`${run} "What is in this folder?"\`.`);
  });
}
