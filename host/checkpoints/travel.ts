import type { Site } from "./git.ts";
import { readLedger, writeLedger } from "./ledger.ts";
import { applyChanges, type Change, changesBetween } from "./restore.ts";
import { takeSnapshot } from "./snapshot.ts";

export type Direction = "undo" | "redo";

/** A step that has been worked out, and not yet taken. */
export interface Trip {
  label: string;
  changes: Change[];
  /** Stores the workspace, so that the step can be taken back, and makes the changes. It gives those that failed. */
  take(): Promise<Map<Change, string>>;
}

/** The step to the nearest checkpoint that differs from the workspace, if there is one. */
export async function planTrip(site: Site, direction: Direction): Promise<Trip | undefined> {
  const ledger = readLedger(site.folder);
  for (const [index, target] of [...ledger[direction].entries()].reverse()) {
    const changes = await changesBetween(site, await takeSnapshot(site, target), target);
    if (changes.length === 0) continue;
    const { label } = target;

    async function take(): Promise<Map<Change, string>> {
      // The user may have gone on editing while the question stood.
      const now = await takeSnapshot(site, target);
      const shown = new Set(changes.map(({ path }) => path));
      const agreed = (await changesBetween(site, now, target)).filter(({ path }) => shown.has(path));
      const back = direction === "undo" ? "redo" : "undo";
      // The way back is on disk before a file changes, and the target stays until all of them have.
      const saved = { ...ledger, covered: undefined, [back]: [...ledger[back], { ...now, label }] };
      writeLedger(site.folder, saved);
      const failures = await applyChanges({ ...site, signal: undefined }, agreed, target);
      const kept = ledger[direction].slice(0, failures.size > 0 ? index + 1 : index);
      writeLedger(site.folder, { ...saved, [direction]: kept });
      return failures;
    }
    return { label, changes, take };
  }
  return undefined;
}
