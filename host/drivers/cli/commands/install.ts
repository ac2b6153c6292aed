import type { Command } from "commander";
import { UsageError } from "../../../base/errors.ts";
import { NAME } from "../../install/names.ts";
import { normaliseSource } from "../../install/source.ts";
import { addInstallFlags } from "../install/flags.ts";
import { type InstallOptions, install } from "../install/install.ts";
import { withProject } from "../install/project.ts";
import { restore } from "../install/restore.ts";

const EXAMPLES = `
Examples:
  maitre install io.github.microsoft/playwright-mcp
  maitre install ./notes.mcpb --set folder=docs
  maitre install https://github.com/acme/plugins#main:review
  maitre install                    fetch what this project has pinned`;

export function define(command: Command): void {
  command
    .argument("[source]", "a registry's name, a server.json, an .mcpb bundle, or a plugin's folder or git URL")
    .option("--name <name>", "the name to install it under")
    .option("--via <kind>", "npm, pypi, oci, nuget, mcpb or remote, where a server has several")
    .option("--sandbox [hosts]", "run it in a sandbox that reaches only these hosts, with commas between");
  addInstallFlags(command)
    .addHelpText("after", EXAMPLES)
    .action((source: string | undefined, options: InstallOptions) => {
      const { name, via, set, dryRun, sandbox } = options;
      if (name !== undefined && !NAME.test(name))
        throw new UsageError("--name takes up to 64 letters, digits, - and _.");
      if (source === undefined && (name || via || set || dryRun || sandbox))
        throw new UsageError("--name, --via, --set, --sandbox and --dry-run need a source to install.");
      return withProject(options.config, async (project) => {
        await (source === undefined
          ? restore(project)
          : install(normaliseSource(source, project.folder), project, options));
      });
    });
}
