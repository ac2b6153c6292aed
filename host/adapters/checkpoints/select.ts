import type { Change } from "./diff.ts";
import { traceMoves } from "./moves.ts";
import { foldersAbove } from "./paths.ts";

/**
 * Splits a checkpoint's changes into those that an undo of some paths takes back, and the rest. The other end of a move
 * goes with a wanted path, or the only copy could be lost. A folder that came or went above one is in both parts.
 */
export function selectChanges(changes: Change[], isWanted: (path: string) => boolean) {
  const partners = partnersOf(changes);
  const paths = new Set(changes.flatMap(({ path }) => (isWanted(path) ? path : [])));
  for (const path of paths) for (const partner of partners.get(path) ?? []) paths.add(partner);
  const above = new Set([...paths].flatMap((path) => foldersAbove(path)));
  const isHolder = ({ path, before, after }: Change) =>
    above.has(path) && (before ? before.kind === "folder" && after?.kind !== "folder" : after?.kind === "folder");
  return {
    selected: changes.filter((change) => paths.has(change.path) || isHolder(change)),
    rest: changes.filter(({ path }) => !paths.has(path)),
  };
}

/** For each path, those that it was moved to or from. A file that was also edited, or is not stored, is known by its id. */
function partnersOf(changes: Change[]): Map<string, string[]> {
  const arrivalsOf = traceMoves(changes);
  const byId = new Map(changes.flatMap(({ path, after }) => (after ? [[after.id, path]] : [])));
  const partners = new Map<string, string[]>();
  const link = (from: string, to: string) => partners.get(from)?.push(to) ?? partners.set(from, [to]);
  for (const change of changes) {
    const { path, before, partedFrom = [] } = change;
    const moved = before && byId.get(before.id);
    for (const other of [
      ...arrivalsOf(change).map((arrival) => arrival.path),
      ...(moved ? [moved] : []),
      ...partedFrom,
    ]) {
      link(path, other);
      link(other, path);
    }
  }
  return partners;
}
