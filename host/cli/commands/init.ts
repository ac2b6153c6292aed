import { join } from "node:path";
import type { Command } from "commander";
import { configIn } from "../../../config/find.ts";
import { resolvePath } from "../../../config/paths.ts";
import { starterText } from "../../../config/starter.ts";
import { createConfig } from "../edit-config.ts";
import { print } from "../terminal.ts";

export function define(command: Command): void {
  command.option("--config <file>", "write this file instead").action(async ({ config }: { config?: string }) => {
    const here = process.cwd();
    const file = config ? resolvePath(here, config, process.env) : (configIn(here) ?? join(here, "agent.yaml"));
    await createConfig(file, starterText());
    print(
      'Next: set ANTHROPIC_API_KEY, see the tools with `maitre tools`, and try `maitre run "What is in this folder?"`.',
    );
  });
}
