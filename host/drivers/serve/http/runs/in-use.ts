import { setTimeout as sleep } from "node:timers/promises";
import { SessionError } from "../../../../core/log.ts";

const PATIENCE_MS = 5000;
const PAUSE_MS = 100;

export function isInUse(error: unknown): boolean {
  return error instanceof SessionError && error.code === "in_use";
}

/** Another server may hold a session for a moment: to log the same request, or between its run's stop and its end. */
export async function retryWhileInUse<Value>(work: () => Promise<Value>): Promise<Value> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(PAUSE_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!isInUse(error) || Date.now() > deadline) throw error;
    }
  }
}
