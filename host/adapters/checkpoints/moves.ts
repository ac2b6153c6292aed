import { groupBy } from "../../base/data.ts";
import type { Change } from "./diff.ts";
import { keyOf } from "./ledger.ts";

/**
 * Gives a function that finds where the content that a change replaced went in the same call, as by a move. If an undo
 * took back only the old end of a move, the redo of that end leads to the new one too.
 */
export function traceMoves(changes: Change[]): (departure: Change) => Change[] {
  const byBlob = new Map<string | undefined, Change[]>();
  const byOrigin = new Map(changes.flatMap((one) => (one.movedFrom ? [[`${one.from} ${one.movedFrom}`, one]] : [])));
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
    const arrivals = edited
      ? [edited]
      : byBlob.get(before?.blob)?.filter((other) => other.path !== path && other.from <= to && other.to >= from);
    const parted = byPartedEnd.get(path)?.filter((other) => other.from < from);
    return [...(arrivals ?? []), ...(parted ?? [])];
  };
}

/** The `remaining` changes, with `partedFrom` on each that is the new end of a move whose old end is `restored`. */
export function withPartedMoves(changes: Change[], remaining: Change[], restored: string[]): Change[] {
  if (remaining.length === 0) return remaining;
  const arrivalsOf = traceMoves(changes);
  const byPath = groupBy(changes, ({ path }) => path);
  const origins = new Map<string, Set<string>>();
  for (const path of restored) {
    const names = new Set([path]);
    for (const name of names)
      for (const arrival of byPath.get(name)?.flatMap(arrivalsOf) ?? []) {
        names.add(arrival.path);
        const key = keyOf(arrival);
        if (arrival.path !== path) origins.set(key, (origins.get(key) ?? new Set(arrival.partedFrom)).add(path));
      }
  }
  return remaining.map((change) => {
    const paths = origins.get(keyOf(change));
    return paths ? { ...change, partedFrom: [...paths] } : change;
  });
}
