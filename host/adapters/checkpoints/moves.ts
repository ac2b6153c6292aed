import { fromByteString } from "../../base/byte-string.ts";
import { groupBy } from "../../base/data.ts";
import type { Change } from "./diff.ts";
import { type Checkpoint, keyOf } from "./ledger.ts";

/**
 * Gives a function that finds where the content that a change replaced went in the same call, as by a move. If an undo
 * took back only the old end of a move, the redo of that end leads to the new one too.
 */
export function traceMoves(changes: Change[]): (departure: Change) => Change[] {
  const byBlob = new Map<string | undefined, Change[]>();
  const byOrigin = groupBy(
    changes.filter(({ movedFrom }) => movedFrom),
    ({ from, movedFrom }) => `${from} ${movedFrom}`,
  );
  const byPartedEnd = new Map<string, Change[]>();
  for (const change of changes) {
    for (const path of change.partedFrom ?? [])
      if (!byPartedEnd.get(path)?.push(change)) byPartedEnd.set(path, [change]);
    const { blob, size } = change.after ?? {};
    if (!blob || size === 0 || blob === change.before?.blob) continue;
    if (!byBlob.get(blob)?.push(change)) byBlob.set(blob, [change]);
  }
  return ({ path, before, from, to }) => {
    const edited = byOrigin.get(`${from} ${path}`);
    const same = byBlob
      .get(before?.blob)
      ?.filter((other) => other.path !== path && other.from <= to && other.to >= from);
    const parted = byPartedEnd.get(path)?.filter((other) => other.from < from);
    return [edited, same, parted].flatMap((arrivals) => arrivals ?? []);
  };
}

/** Gives a function that finds the new ends of all moves from a path, and of all moves from those. */
export function traceOnward(changes: Change[]): (path: string) => Change[] {
  const arrivalsOf = traceMoves(changes);
  const byPath = groupBy(changes, ({ path }) => path);
  return (path) => {
    const [names, arrivals] = [new Set([path]), new Set<Change>()];
    for (const name of names)
      for (const arrival of byPath.get(name)?.flatMap(arrivalsOf) ?? []) {
        names.add(arrival.path);
        arrivals.add(arrival);
      }
    return [...arrivals];
  };
}

/** Gives a function that finds the last name of the file that was first at a path, unless it was deleted or replaced. */
export function traceFile(changes: Change[]): (path: string) => string | undefined {
  const arrivalsOf = traceMoves(changes);
  const arrivals = new Set(changes.flatMap(arrivalsOf));
  const byPath = groupBy(
    changes.toSorted((a, b) => a.from - b.from),
    ({ path }) => path,
  );
  const ends = (change: Change) =>
    change.before && (!change.after || arrivals.has(change) || arrivalsOf(change).length > 0);
  return (path) => {
    const seen = new Set<Change>();
    for (let here = { path, from: -1 }; ; ) {
      const end = byPath.get(here.path)?.find((change) => change.from > here.from && !seen.has(change) && ends(change));
      if (!end) return here.path;
      seen.add(end);
      const [arrival] = arrivalsOf(end);
      if (!arrival) return undefined;
      here = arrival;
    }
  };
}

/** The `remaining` changes, with `partedFrom` on each that is the new end of a move whose old end is `restored`. */
export function withPartedMoves(changes: Change[], remaining: Change[], restored: string[]): Change[] {
  if (remaining.length === 0) return remaining;
  const onwardFrom = traceOnward(changes);
  const origins = new Map<string, Set<string>>();
  for (const path of restored) {
    for (const arrival of onwardFrom(path)) {
      const key = keyOf(arrival);
      if (arrival.path !== path) origins.set(key, (origins.get(key) ?? new Set(arrival.partedFrom)).add(path));
    }
  }
  return remaining.map((change) => {
    const paths = origins.get(keyOf(change));
    return paths ? { ...change, partedFrom: [...paths] } : change;
  });
}

/** If two undos took back a move's two ends, its old end is redone only after its new one, which a `later` one holds. */
export function holdOldEnds(changes: Change[], later: Checkpoint[]): void {
  const missing = later.flatMap((checkpoint) => checkpoint.changes).filter(({ before, after }) => before && !after);
  const newEnds = new Map(missing.flatMap(({ path, partedFrom = [] }) => partedFrom.map((old) => [old, path])));
  for (const change of changes) {
    const newEnd = newEnds.get(change.path);
    if (newEnd) change.doubt ??= `it was moved to ${fromByteString(newEnd)}, which is not redone`;
  }
}
