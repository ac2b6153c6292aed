import { firstTimes } from "../../../core/once.ts";
import { lockCommand } from "../config-flag.ts";
import type { ServerManifest } from "../manifest.ts";
import { type ServerContext, warn } from "../server-context.ts";
import { breach, type Drift, findDrift, withRemedy } from "./drift.ts";

/**
 * Gives a function that compares a running server with its lock entry, and returns why the run must end, if it must.
 * The comparison is made once for each list of tools, but the rules are asked each time, as a reload may change them.
 */
export function createPinCheck(
  serverContext: ServerContext,
  pin: ServerManifest,
): (live: ServerManifest) => Promise<string | undefined> {
  const drifts = new WeakMap<ServerManifest, Promise<Drift>>();
  const isNew = firstTimes();
  return async (live) => {
    const { server, deps, config } = serverContext;
    const relock = lockCommand(config);
    const pending = drifts.get(live) ?? findDrift(pin, live);
    drifts.set(live, pending);
    const drift = await pending;
    for (const note of drift.notes.filter(isNew)) warn(serverContext, withRemedy(note, relock));
    return breach(drift, (tool) => deps.couldRun?.(server.name, tool) ?? true, relock);
  };
}
