import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { entryFault } from "../../../../config/edit/check-entry.ts";
import { lockFileOf } from "../../../../config/layers/find.ts";
import { installRecordOf } from "../../../../config/paths.ts";
import { readLock } from "../../../adapters/mcp/lock/file.ts";
import { UsageError } from "../../../base/errors.ts";
import { escapeControls } from "../../../base/escape-controls.ts";
import { createAnswers } from "../../install/answers.ts";
import { readConfigData, replaceEntries, serverIn } from "../../install/entries.ts";
import { findInstalled, type Installed } from "../../install/record.ts";
import { type Rollback, withRollback } from "../../install/rollback.ts";
import { NOTHING, saveChange } from "../../install/save.ts";
import { saveSecrets } from "../../install/secrets.ts";
import { planInstall, withoutVersion } from "../../install/source.ts";
import { findTakenVariables } from "../../install/taken-variables.ts";
import type { Ask, Input, Plan } from "../../install/types.ts";
import { commandLine } from "../command-line.ts";
import { suggestSearchForPins } from "../search-hint.ts";
import { isInteractive, print } from "../terminal.ts";
import type { Project } from "./project.ts";
import { agree, promptFor } from "./prompt.ts";
import { reviewPlan } from "./review.ts";
import { offerSandbox } from "./sandbox.ts";
import { describeToolChanges } from "./tool-changes.ts";
import { tryServers } from "./trial.ts";

export interface InstallOptions {
  config?: string;
  name?: string;
  via?: string;
  set?: string[];
  sandbox?: string | true;
  yes?: boolean;
  dryRun?: boolean;
  browser: boolean;
}

/** The plan with the user's values in it, and the secrets among them that `.env` lacks. */
async function prepare(
  source: string,
  project: Project,
  options: InstallOptions,
  rollback: Rollback,
  before?: Installed,
) {
  const prompt = isInteractive() ? (input: Input) => promptFor(input, project.signal) : undefined;
  const { ask: answer, finish } = createAnswers({
    set: options.set ?? [],
    earlier: before?.answers ?? {},
    env: project.env,
    taken: findTakenVariables(project.file, project.env),
    prompt,
  });
  function checkName(name: string): void {
    if (before || !findInstalled(project.file).has(name)) return;
    throw new UsageError(
      `"${name}" is already installed. Run \`${commandLine(["update", name], { config: options.config })}\`, or choose a name with --name.`,
    );
  }
  const ask: Ask = (owner, input) => {
    checkName(owner);
    return answer(owner, input);
  };
  const plan = await planInstall(source, { ...project, name: options.name, via: options.via, ask, rollback });
  checkName(plan.name);
  const { answers, secrets, unset } = finish();
  for (const [name, entry] of Object.entries(plan.servers)) {
    const fault = entryFault(name, entry);
    if (fault) throw new UsageError(`Cannot install "${name}". ${fault}`);
  }
  if (unset.length > 0) plan.notes.push(`Optional, with --set NAME=VALUE: ${unset.join(", ")}`);
  if (secrets.size > 0) plan.notes.push(`Kept in .env: ${[...secrets.keys()].join(", ")}`);
  if (plan.files?.from.startsWith("../"))
    plan.notes.push("It is outside the project, so a teammate needs it at the same path.");
  const { version, via, files, servers, skills, commands } = plan;
  const after: Installed = { source: withoutVersion(source), version, via, files, answers, servers, skills, commands };
  return { plan, after, secrets };
}

function isCurrent(before: Installed, plan: Plan): boolean {
  const pinOf = ({ version, files, servers }: Installed | Plan) => [version, files?.sha256, servers];
  return isDeepStrictEqual(pinOf(before), pinOf(plan));
}

/** Installs a source or, with `before`, moves that install to what the source has now. */
export function install(
  source: string,
  project: Project,
  options: InstallOptions,
  before?: Installed,
): Promise<boolean> {
  const { file, folder, signal } = project;
  return withRollback(async (rollback) => {
    const lock = readLock(lockFileOf(file));
    const { plan, after, secrets } = await prepare(source, project, options, rollback, before);
    const { name } = plan;
    if (before && isCurrent(before, plan)) {
      print(`"${name}" is up to date.`);
      return false;
    }
    const data = readConfigData(file);
    // A clash with the config is found before the user is asked.
    replaceEntries(data, before ?? NOTHING, plan);
    if (before?.version) plan.notes.unshift(`It replaces version ${before.version}.`);
    await reviewPlan(plan, options.yes, signal);
    // The record leaves a sandbox out, so an update keeps it as the user's own.
    const entries = before ? plan : { ...plan, servers: await offerSandbox(plan, options, project) };

    const edited = replaceEntries(data, before ?? NOTHING, entries);
    const servers = Object.keys(entries.servers).map((server) => [server, serverIn(edited, server)] as const);
    const env = { ...project.env, ...Object.fromEntries(secrets) };
    const present = Object.fromEntries(servers.flatMap(([server, entry]) => (entry ? [[server, entry]] : [])));
    const pins = await tryServers(present, { file, env, signal, browser: options.browser });
    if (before)
      print(escapeControls(["", ...(await describeToolChanges(Object.keys(before.servers), lock, pins))].join("\n")));
    if (options.dryRun) {
      print("Nothing was changed.");
      return false;
    }
    await agree(`Move the pin of "${name}"?`, options.yes || !before, signal);

    await saveSecrets(folder, secrets, rollback);
    await saveChange(file, { name, before, after, entries, pins }, rollback);
    const beside = [...(pins.size > 0 ? [lockFileOf(file)] : []), installRecordOf(file)].map((path) => basename(path));
    print(`${before ? "Updated" : "Installed"} "${name}" in ${file}. Commit it with ${beside.join(" and ")}.`);
    await suggestSearchForPins(file, env);
    return true;
  });
}
