import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { originOf } from "../../../../config/find.ts";
import { loadConfig } from "../../../../config/load.ts";
import { defaultStateFolder, isPostgresUrl } from "../../../../config/paths.ts";
import type { Config } from "../../../../config/types.ts";
import { type ConfigChoice, locate } from "../open-config.ts";
import { report } from "../terminal.ts";

const usualState = () => defaultStateFolder(process.env, process.cwd());
/** One small file for each config that keeps its sessions elsewhere. It names the config, as `state` may hold a password. */
const pointerFolder = () => join(usualState(), "elsewhere");

/** Where the sessions of a `state` keep what stays on this machine, such as checkpoints. */
export function stateFolderOf(place: string): string {
  return isAbsolute(place) ? place : usualState();
}

/** Lets a session of this config be found by its id from any folder. */
export function rememberPlace({ state, file }: Config): void {
  if (!file || state === usualState()) return;
  try {
    mkdirSync(pointerFolder(), { recursive: true, mode: 0o700 });
    const pointer = join(pointerFolder(), `${createHash("sha1").update(file).digest("hex")}.json`);
    writeFileSync(pointer, JSON.stringify({ version: 1, file }), { mode: 0o600 });
  } catch {
    // A home that cannot be written is a common reason to set `state`. --config still finds the session.
  }
}

/** The workspace of a run from here. With `--config` that is this very folder, so it counts too. */
export function workspacesHere(choice: ConfigChoice): string[] {
  const { workspace, startedIn } = locate(choice);
  return startedIn ? [workspace, startedIn] : [workspace];
}

/** The `state` of the config that applies here. Nothing is started, so one that is not trusted is passed over. */
export async function localPlace(choice: ConfigChoice): Promise<string> {
  const { file, origin, workspace } = locate(choice);
  if (origin === "given") return (await loadConfig(file, { workspace, env: process.env })).state;
  const { isTrusted } = await import("../../../../config/trust/index.ts");
  if (origin === "folder" && !isTrusted(dirname(file), process.env)) {
    const { findPowers, KEPT_IN } = await import("../../../../config/trust/powers.ts");
    const powers = await findPowers(file).catch(() => []);
    if (powers.some(({ lines }) => lines[0]?.startsWith(KEPT_IN))) warnOfConsent(file);
    return usualState();
  }
  return stateOf(file, workspace).catch(() => {
    report("warning", `${file} has errors (see maitre check), so sessions are looked for in the usual place.`);
    return usualState();
  });
}

/** A database's URL can carry a key away, so it needs consent as a run would. */
async function stateOf(file: string, workspace: string): Promise<string> {
  const { env } = process;
  const { state } = await loadConfig(file, { workspace, env, withUser: true });
  if (!isPostgresUrl(state) || env.MAITRE_TRUST === "1" || originOf(file, env) !== "folder") return state;
  const { checkConsent } = await import("../../../../config/trust/index.ts");
  if ((await checkConsent(file, env, { named: true })).status === "given") return state;
  warnOfConsent(file);
  return usualState();
}

function warnOfConsent(file: string): void {
  report(
    "warning",
    `The sessions of ${file} are not searched, since the file needs your consent. Run maitre trust in its folder, or name it with --config.`,
  );
}

/** Every place where a session may be, the likeliest first. */
export async function* allPlaces(choice: ConfigChoice): AsyncGenerator<string> {
  yield await localPlace(choice);
  yield usualState();
  for (const pointer of existsSync(pointerFolder()) ? readdirSync(pointerFolder()) : []) {
    try {
      const { file } = JSON.parse(readFileSync(join(pointerFolder(), pointer), "utf8"));
      yield await stateOf(String(file), process.cwd());
    } catch {
      // That config is gone, or cannot be loaded from here.
    }
  }
}
