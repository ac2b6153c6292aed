import { isAbsolute, join } from "node:path";
import { expandHome } from "../../../../config/paths.ts";
import type { Env } from "../../../../config/types.ts";
import { UsageError } from "../../../base/errors.ts";
import type { Delta } from "../../../core/model.ts";
import type { System } from "../../../core/system.ts";

/** What each step on the way to a reply is given. */
export interface Context extends System {
  env: Env;
  listen(delta: Delta): void;
  signal: AbortSignal;
}

export function cacheHome(env: Env): string {
  return env.XDG_CACHE_HOME && isAbsolute(env.XDG_CACHE_HOME)
    ? env.XDG_CACHE_HOME
    : join(expandHome("~", env), ".cache");
}

export function readThreads({ MAITRE_LOCAL_THREADS: text }: Env): number | undefined {
  if (!text) return undefined;
  if (/^[1-9]\d{0,2}$/.test(text.trim())) return Number(text);
  throw new UsageError("MAITRE_LOCAL_THREADS must be a whole number from 1 to 999.");
}
