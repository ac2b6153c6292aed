import type { Command } from "commander";
import { didYouMean } from "../../../base/did-you-mean.ts";
import { UsageError } from "../../../base/errors.ts";
import { findInstalled } from "../../install/record.ts";
import { addInstallFlags } from "../install/flags.ts";
import { type InstallOptions, install } from "../install/install.ts";
import { type Project, withProject } from "../install/project.ts";
import { print, report } from "../terminal.ts";

/** One that fails does not hold up the others. */
async function update(project: Project, only: string | undefined, options: InstallOptions): Promise<void> {
  const installed = findInstalled(project.file);
  if (only === undefined && options.set) throw new UsageError("--set needs the name of what to update.");
  if (only !== undefined && !installed.has(only)) {
    const hint = didYouMean(only, installed.keys()) || ` Those are: ${[...installed.keys()].join(", ") || "none"}.`;
    throw new UsageError(`"${only}" is not among what \`maitre install\` has added.${hint}`);
  }
  if (installed.size === 0) print(`${project.file} has nothing installed.`);
  for (const [name, before] of installed) {
    if ((only ?? name) !== name || project.signal.aborted) continue;
    await install(before.source, project, { ...options, name, via: before.via }, before).catch((error: unknown) => {
      if (!(error instanceof UsageError)) throw error;
      report("error", `"${name}" was not updated. ${error.message}`);
      process.exitCode = 2;
    });
  }
}

export function define(command: Command): void {
  addInstallFlags(command.argument("[name]", "what to update; by default all that is installed")).action(
    (name: string | undefined, options: InstallOptions) =>
      withProject(options.config, (project) => update(project, name, options)),
  );
}
