import { basename } from "node:path";
import type { Command } from "commander";
import { keepOutOfGit } from "../../../../config/edit/git-exclude.ts";
import type { Config, ServerConfig } from "../../../../config/types.ts";
import { lockFilesOf, pinFor } from "../../../adapters/mcp/index.ts";
import { breach, findDrift, withRemedy } from "../../../adapters/mcp/lock/drift.ts";
import { formatLock, type Pin, readLock, sourceOf } from "../../../adapters/mcp/lock/file.ts";
import type { ServerManifest } from "../../../adapters/mcp/manifest.ts";
import { attempt, UsageError } from "../../../base/errors.ts";
import { updateFile } from "../../../base/replace-file.ts";
import { count } from "../../../base/units.ts";
import { couldRun } from "../../../gate/rules/could-run.ts";
import { commandLine } from "../command-line.ts";
import { type ConfigChoice, openConfig } from "../open-config.ts";
import { EXIT_CODES } from "../run/ending.ts";
import { addConfigFlag } from "../run/flags.ts";
import { print, report } from "../terminal.ts";
import { chooseServers, withServers } from "../with-servers.ts";

/** Each server that a lock covers, with what it offers now if it could be started. */
type ServerSnapshot = { server: ServerConfig; manifest?: ServerManifest }[];

export function define(command: Command): void {
  addConfigFlag(command)
    .option("--check", "write nothing; exit 3 if the servers differ from the lock file")
    .action(async (options: ConfigChoice & { check?: boolean }) => {
      const config = await openConfig(options);
      if (!config.lockFile) throw new UsageError("There is no config file to lock. Run: maitre init");
      const relock = commandLine(["lock"], { config: options.config, workspace: options.workspace });
      for (const file of lockFilesOf(config)) await (options.check ? check(config, file, relock) : write(config, file));
    });
}

/** Whether a layer above has replaced or switched off a server. Its pin stays, for those who lack that layer. */
function isOverridden({ origins }: Config, name: string): boolean {
  return (origins[`servers.${name}`]?.length ?? 0) > 1;
}

function listLive(config: Config, file: string): Promise<ServerSnapshot> {
  const only = chooseServers(config).filter(({ lockFile }) => lockFile === file);
  return withServers(config, { only, ignoreLock: true }, (servers) =>
    Promise.all(only.map(async (server, index) => ({ server, manifest: await servers[index]?.manifest() }))),
  );
}

async function write(config: Config, file: string): Promise<void> {
  const found = await listLive(config, file);
  if (process.exitCode === EXIT_CODES.server_failed) return report("error", `${basename(file)} was not written.`);
  // The lock, or nothing if the file is damaged, in which case it is written anew.
  const before = attempt(() => readLock(file));
  const lock = new Map<string, Pin>([...(before ?? [])].filter(([name]) => isOverridden(config, name)));
  for (const { server, manifest } of found) {
    const old = before?.get(server.name);
    // An optional server that is down today keeps its pin.
    const pin = manifest ? { source: sourceOf(server), ...manifest } : old;
    if (pin) lock.set(server.name, pin);
    const broken = old && manifest ? (await findDrift(old, manifest)).broken : [];
    const down = pin ? "did not start, and keeps its pin" : "did not start, and is not pinned";
    print(`${server.name}: ${manifest ? count(manifest.tools.length, "tool") : down}`);
    if (manifest?.skills) print(`  skills, with their code: ${manifest.skills.map(({ name }) => name).join(", ")}`);
    for (const { account } of broken) print(account.replace(/^/gm, "  "));
  }
  await updateFile(file, () => formatLock(lock));
  if (file.endsWith(".local.lock")) await keepOutOfGit(file);
  print(
    `Wrote ${file}${lock.size === 0 && found.length === 0 ? ". It pins nothing: bundled servers need no lock." : ""}`,
  );
}

/** `relock` is the command that locks this very config. */
async function check(config: Config, file: string, relock: string): Promise<void> {
  const fail = (message: string) => {
    report("error", message);
    process.exitCode = EXIT_CODES.server_failed;
  };
  const lock = readLock(file);
  if (!lock) return fail(`There is no ${file}. To write it, run: ${relock}`);
  const found = await listLive(config, file);
  for (const { server, manifest } of found) {
    const { pin, hint } = pinFor(server, lock);
    if (hint && (manifest || !server.optional)) fail(`Server "${server.name}" ${hint}. To pin it, run: ${relock}`);
    if (!pin || !manifest) continue;
    const drift = await findDrift(pin, manifest);
    for (const note of drift.notes) report("warning", `Server "${server.name}" ${withRemedy(note, relock)}`);
    const refusal = breach(drift, (tool) => couldRun(config, server.name, tool), relock);
    if (refusal) fail(`Server "${server.name}" ${refusal}`);
  }
  for (const name of lock.keys()) {
    if (found.some(({ server }) => server.name === name) || isOverridden(config, name)) continue;
    report("warning", `Server "${name}" is in the lock file, but not in the config. To drop it, run: ${relock}`);
  }
  if (process.exitCode !== EXIT_CODES.server_failed) print(`The servers match ${basename(file)}.`);
}
