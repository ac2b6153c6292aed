import { statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { attempt } from "../host/base/errors.ts";
import type { Env } from "./types.ts";

function homeFolder(env: Env): string {
  return env.HOME || env.USERPROFILE || homedir();
}

export function expandHome(path: string, env: Env): string {
  return /^~($|[\\/])/.test(path) ? homeFolder(env) + path.slice(1) : path;
}

export function resolvePath(base: string, path: string, env: Env): string {
  return resolve(base, expandHome(path, env));
}

/** The XDG specification has a relative value ignored. */
function xdgHome(value: string | undefined, fallback: string, env: Env): string {
  return value && isAbsolute(value) ? value : join(homeFolder(env), fallback);
}

export function userConfigFolder(env: Env): string {
  return join(xdgHome(env.XDG_CONFIG_HOME, ".config", env), "maitre");
}

/** Where every program keeps its cache. */
export function cacheHome(env: Env): string {
  return xdgHome(env.XDG_CACHE_HOME, ".cache", env);
}

export function cacheFolder(env: Env): string {
  return join(cacheHome(env), "maitre");
}

/** Where the servers' last tool lists are kept. */
export function toolCacheFolder(env: Env): string {
  return join(cacheFolder(env), "tool-lists");
}

export function defaultStateFolder(env: Env, workspace: string): string {
  if (env.MAITRE_STATE_DIR) return resolvePath(workspace, env.MAITRE_STATE_DIR, env);
  return join(xdgHome(env.XDG_STATE_HOME, ".local/state", env), "maitre");
}

/** What is at a path, following links. */
export function kindAt(path: string): "folder" | "file" | undefined {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
  return stats && (stats.isDirectory() ? "folder" : "file");
}

/** Whether a `state` names a database, and not a folder. */
export function isPostgresUrl(state: string): boolean {
  return /^postgres(ql)?:\/\//.test(state);
}

/** Where `maitre install` keeps bundles and plugins, from the config's folder. */
export const INSTALLED_FOLDER = ".maitre/installed";

/** A config's path without its extension, after which the files beside it are named. */
export const stemOf = (config: string) => config.replace(/\.(ya?ml|jsonc?)$/, "");

/** The file that says what `maitre install` has added to a config. */
export function installRecordOf(config: string): string {
  return `${stemOf(config)}.installed.json`;
}
