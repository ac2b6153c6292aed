import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { findConfig } from "../../../config/find.ts";
import { loadConfig } from "../../../config/load.ts";
import { defaultStateFolder } from "../../../config/paths.ts";
import { isTrusted } from "../../../config/trust.ts";
import type { Config } from "../../../config/types.ts";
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

/** The `state` of the config that applies here. Nothing is started, so one that is not trusted is passed over. */
export async function localPlace(options: { config?: string }): Promise<string> {
  const place = { workspace: process.cwd(), env: process.env };
  const { file, origin } = findConfig({ config: options.config, ...place });
  if (origin === "given") return (await loadConfig(file, place)).state;
  if (origin === "folder" && !isTrusted(place.workspace, place.env)) return usualState();
  const config = await loadConfig(file, place).catch(() => undefined);
  if (!config)
    report("warning", `${file} has errors (see maitre check), so sessions are looked for in the usual place.`);
  return config?.state ?? usualState();
}

/** Every place where a session may be, the likeliest first. */
export async function* allPlaces(options: { config?: string }): AsyncGenerator<string> {
  yield await localPlace(options);
  yield usualState();
  for (const pointer of existsSync(pointerFolder()) ? readdirSync(pointerFolder()) : []) {
    try {
      const { file } = JSON.parse(readFileSync(join(pointerFolder(), pointer), "utf8"));
      yield (await loadConfig(String(file), { workspace: process.cwd(), env: process.env })).state;
    } catch {
      // That config is gone, or cannot be loaded from here.
    }
  }
}
