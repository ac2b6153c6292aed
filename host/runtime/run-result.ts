import type { RunResult } from "../core/events.ts";
import type { Server } from "../core/server.ts";
import type { TypedOutput } from "./typed-output.ts";

export function statusesOf(servers: readonly Server[]): RunResult["servers"] {
  return Object.fromEntries(servers.map((server) => [server.name, server.status().status]));
}

/** Adds the typed answer, if the run has given one that fits its schema. */
export async function withOutput(result: RunResult, read?: TypedOutput["read"]): Promise<RunResult> {
  const parsed = result.stop === "completed" || result.stop === "denied" ? await read?.(result.text) : undefined;
  return parsed && parsed.fault === undefined ? { ...result, output: parsed.value } : result;
}
