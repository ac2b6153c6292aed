import { readFileSync } from "node:fs";
import { groupBy } from "../../base/data.ts";
import { attempt } from "../../base/errors.ts";
import { MEGABYTE } from "../../base/units.ts";
import { blobFile } from "./blobs.ts";
import type { Change } from "./diff.ts";
import type { Entry } from "./entry.ts";
import { traceMoves } from "./moves.ts";
import { type CheckpointRepo, nameOf } from "./paths.ts";
import type { Step } from "./plan.ts";

const MAX_COMPARED_FILES = 20;
const MAX_COMPARED_BYTES = MEGABYTE;

/**
 * Sets `movedFrom` on each file that one call both moved and edited, as `git mv a b && sed -i … b` does. Such a file has
 * kept its id, or at least half of its lines. Where a call made many files, only those of the same name are compared.
 */
export function markEditedMoves(repo: CheckpointRepo, changes: Change[]): void {
  const calls = groupBy(changes, ({ from }) => from);
  for (const call of calls.values()) {
    const [went, came] = [call.filter(({ after }) => !after), call.filter(({ before }) => !before)];
    const oldBlobs = new Set(went.map(({ before }) => before?.blob));
    const newBlobs = new Set(came.map(({ after }) => after?.blob));
    const traced = new Set(came.map(({ movedFrom }) => movedFrom));
    const departures = went.filter(
      ({ path, before }) => before?.blob && !newBlobs.has(before.blob) && !traced.has(path),
    );
    const arrivals = came.filter(({ after, movedFrom }) => after?.blob && !oldBlobs.has(after.blob) && !movedFrom);
    const byId = new Map(arrivals.map((arrival) => [arrival.after?.id, arrival]));
    const byName = groupBy(arrivals, ({ path }) => nameOf(path));
    for (const { path, before } of departures) {
      const candidates = arrivals.length > MAX_COMPARED_FILES ? (byName.get(nameOf(path)) ?? []) : arrivals;
      const arrival = (before?.born ? byId.get(before.id) : undefined) ?? mostAlike(repo, before, candidates);
      if (arrival) arrival.movedFrom = path;
    }
  }
}

/** For each file that an undo recreates, the edited file that it deletes in its place. Neither content nor id shows that later. */
export function editedMovesBack(changes: Change[], steps: Step[]): Map<string, string> {
  const deleted = new Map(steps.flatMap(({ action, path, now }) => (action === "delete" ? [[path, now?.blob]] : [])));
  const blobs = new Set(deleted.values());
  const departures = groupBy(
    changes.filter(({ after }) => !after),
    ({ path }) => path,
  );
  const arrivalsOf = traceMoves(changes);
  const sources = new Map<string, string>();
  for (const { action, path, target } of steps) {
    if (action !== "recreate" || !target?.blob || blobs.has(target.blob)) continue;
    const names = new Set([path]);
    for (const name of names)
      for (const arrival of departures.get(name)?.flatMap(arrivalsOf) ?? []) names.add(arrival.path);
    const source = [...names].find((name) => deleted.has(name));
    if (source) sources.set(path, source);
  }
  return sources;
}

function mostAlike(repo: CheckpointRepo, entry: Entry | undefined, candidates: Change[]): Change | undefined {
  if (candidates.length === 0 || candidates.length > MAX_COMPARED_FILES) return undefined;
  const old = linesOf(repo, entry);
  const scored = candidates.flatMap((change) => {
    const lines = linesOf(repo, change.movedFrom ? undefined : change.after);
    const share = [...lines].filter((line) => old.has(line)).length / Math.max(lines.size, old.size, 1);
    return share >= 0.5 ? { change, share } : [];
  });
  return scored.sort((a, b) => b.share - a.share)[0]?.change;
}

function linesOf(repo: CheckpointRepo, entry: Entry | undefined): Set<string> {
  const { blob, size = 0 } = entry ?? {};
  const text = blob && size <= MAX_COMPARED_BYTES ? attempt(() => readFileSync(blobFile(repo, blob), "latin1")) : "";
  return new Set(text?.split("\n").filter((line) => line.trim()));
}
