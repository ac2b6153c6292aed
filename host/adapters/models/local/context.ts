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

export function readThreads({ MAITRE_LOCAL_THREADS: text }: Env): number | undefined {
  if (!text) return undefined;
  if (/^[1-9]\d{0,2}$/.test(text.trim())) return Number(text);
  throw new UsageError("MAITRE_LOCAL_THREADS must be a whole number from 1 to 999.");
}
