import { readFileSync } from "node:fs";
import { groupBy } from "../../base/data.ts";
import { attempt } from "../../base/errors.ts";
import { MEGABYTE } from "../../base/units.ts";
import { blobFile } from "./blobs.ts";
import type { Change } from "./diff.ts";
import type { Entry } from "./entry.ts";
import { traceFile } from "./moves.ts";
import { type CheckpointRepo, nameOf } from "./paths.ts";
import type { Step } from "./plan.ts";

const MAX_COMPARED_FILES = 20;
const MAX_COMPARED_BYTES = MEGABYTE;

/**
 * Sets `movedFrom` on each file that one call both moved and edited, as `git mv a b && sed -i … b` does. Such a file has
 * kept its id, or at least half of its lines, and may have replaced another.
 * Where a call made many files, only those of the same name are compared.
 */
export function markEditedMoves(repo: CheckpointRepo, changes: Change[]): void {
  const calls = groupBy(changes, ({ from }) => from);
  for (const call of calls.values()) {
    const replaced = call.filter(({ before, after }) => before?.id !== after?.id);
    const oldBlobs = new Set(replaced.map(({ before }) => before?.blob));
    const newBlobs = new Set(replaced.map(({ after }) => after?.blob));
    const traced = new Set(replaced.map(({ movedFrom }) => movedFrom));
    const departures = replaced.filter(
      ({ path, before }) => before?.blob && !newBlobs.has(before.blob) && !traced.has(path),
    );
    const arrivals = replaced.filter(({ after, movedFrom }) => after?.blob && !oldBlobs.has(after.blob) && !movedFrom);
    const byId = new Map(arrivals.map((arrival) => [arrival.after?.id, arrival]));
    // An editor, or `sed -i`, gives a new id to each file that it saves, so those may be many.
    const made = arrivals.filter(({ before }) => !before);
    const few = [arrivals, made].find((some) => some.length <= MAX_COMPARED_FILES);
    const byName = groupBy(made, ({ path }) => nameOf(path));
    for (const { path, before, after } of departures) {
      const candidates = after ? [] : (few ?? byName.get(nameOf(path)) ?? []);
      const arrival = (before?.born ? byId.get(before.id) : undefined) ?? mostAlike(repo, before, candidates);
      if (arrival) arrival.movedFrom = path;
    }
  }
}

/** For each file that an undo restores, the edited file that it takes away in its place. Neither content nor id shows that later. */
export function editedMovesBack(changes: Change[], steps: Step[]): Map<string, string> {
  const replaced = new Map(steps.flatMap(({ path, now }) => (now?.blob ? [[path, now.blob]] : [])));
  const blobs = new Set(replaced.values());
  const lastNameOf = traceFile(changes);
  const sources = new Map<string, string>();
  for (const { path, target } of steps) {
    if (!target?.blob || blobs.has(target.blob)) continue;
    const source = lastNameOf(path);
    if (source && source !== path && replaced.has(source)) sources.set(path, source);
  }
  return sources;
}

function mostAlike(repo: CheckpointRepo, entry: Entry | undefined, candidates: Change[]): Change | undefined {
  if (candidates.length === 0 || candidates.length > MAX_COMPARED_FILES) return undefined;
  const old = linesOf(repo, entry);
  const scored = candidates.flatMap((change) => {
    const lines = linesOf(repo, change.movedFrom ? undefined : change.after);
    const own = linesOf(repo, change.before);
    const share =
      [...lines].filter((line) => old.has(line) && !own.has(line)).length / Math.max(lines.size, old.size, 1);
    return share >= 0.5 ? { change, share } : [];
  });
  return scored.sort((a, b) => b.share - a.share)[0]?.change;
}

function linesOf(repo: CheckpointRepo, entry: Entry | undefined): Set<string> {
  const { blob, size = 0 } = entry ?? {};
  const text = blob && size <= MAX_COMPARED_BYTES ? attempt(() => readFileSync(blobFile(repo, blob), "latin1")) : "";
  return new Set(text?.split("\n").filter((line) => line.trim()));
}
