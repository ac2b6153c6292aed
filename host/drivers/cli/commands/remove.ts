import type { Command } from "commander";
import { findConfig } from "../../../../config/find.ts";
import { uninstall } from "../install/uninstall.ts";
import { print } from "../terminal.ts";

export function define(command: Command): void {
  command
    .argument("<name>", "a server, or an installed plugin")
    .option("--config <file>", "the file to edit")
    .action(async (name: string, { config }: { config?: string }) => {
      const { file } = findConfig({ config, from: process.cwd(), env: process.env });
      await uninstall(file, name);
      print(`Removed "${name}" from ${file}.`);
    });
}
