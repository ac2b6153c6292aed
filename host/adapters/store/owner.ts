import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isAlive, readProcessStat } from "../../base/process-status.ts";
import { SessionError } from "../../core/log.ts";

const TRIES = 6;
let ownStart: string | undefined;

/**
 * Makes this process the one that drives a session, or a batch, and gives the function that lets it go.
 * Each contender leaves a claim and then looks for others, so two can both step back but never both go on.
 * A dead owner's claim is removed at once.
 */
export async function claim(folder: string, what = `Session ${basename(folder)}`): Promise<() => void> {
  ownStart ??= startTime(process.pid);
  const name = ["owner", process.pid, ownStart, randomUUID()].join("_");
  const release = () => rmSync(join(folder, name), { force: true });
  for (let tries = 1; ; tries++) {
    writeFileSync(join(folder, name), "", { mode: 0o600 });
    const rival = liveClaim(folder, name);
    if (!rival) return release;
    release();
    if (tries === TRIES) {
      const pid = rival.split("_")[1];
      throw new SessionError("in_use", `${what} is in use by process ${pid}. Wait for it to end, or stop it.`);
    }
    await sleep(Math.random() * 20 * tries);
  }
}

/** The name of a live process's claim, other than `own`. */
export function liveClaim(folder: string, own?: string): string | undefined {
  return readdirSync(folder).find((name) => name.startsWith("owner_") && name !== own && holds(folder, name));
}

function holds(folder: string, name: string): boolean {
  const [, pid, started] = name.split("_");
  if (isAlive(Number(pid)) && startTime(Number(pid)) === started) return true;
  rmSync(join(folder, name), { force: true });
  return false;
}

/** When a process started, on Linux. It tells the process from a later one with the same id. A zombie gives "dead". */
function startTime(pid: number): string {
  const fields = readProcessStat(pid);
  return fields[0] === "Z" ? "dead" : (fields[19] ?? "");
}
