import { groupBy } from "../../base/data.ts";
import type { Change } from "./diff.ts";
import { isSame } from "./entry.ts";
import { traceMoves } from "./moves.ts";
import { foldersAbove, nameOf } from "./paths.ts";

/** A command that is told to write a file does so at once. One that runs it as a test leaves time to edit it. */
const PROMPT_MS = 2000;

/**
 * Gives a test for the changes of one call that the user may have saved while it ran. The system does not say who
 * wrote a file, so a change counts as the call's own only if the call names it and it came at the call's start.
 */
export function unsureTest(changes: Change[], names: Set<string>, began: number, ended: number) {
  const cameOrWent = new Set(changes.flatMap(({ path, before, after }) => (before && after ? [] : path)));
  return ({ path, before, after }: Change): boolean => {
    // Undo does not overwrite what it has no copy of, and nobody edits bytecode.
    if (!(before?.blob || after?.blob) || path.endsWith(".pyc")) return false;
    const isNamed = [...foldersAbove(path).filter((folder) => cameOrWent.has(folder)), path].some((each) =>
      names.has(nameOf(each)),
    );
    return !isNamed || (after?.changed ?? ended) - began > PROMPT_MS;
  };
}

/** A file that the user may have made, and that was then moved, has no step under its old name to ask about. */
export function markMovedUnsure(changes: Change[]): void {
  const inOrder = changes.toSorted((a, b) => a.from - b.from);
  const byPath = groupBy(inOrder, ({ path }) => path);
  const arrivalsOf = traceMoves(changes);
  const unsure = new Set<string>();
  for (const change of inOrder) {
    const chain = byPath.get(change.path) ?? [];
    if (unsure.has(change.path) && isSame(chain[0]?.before, chain.at(-1)?.after))
      for (const arrival of arrivalsOf(change)) arrival.unsure = true;
    if (change.unsure) unsure.add(change.path);
  }
}

/** The changes that are the user's, if they keep these files. Of a file with an unsure change, only those are. */
export function changesToKeep(changes: Change[], paths: Set<string>, unsure: Set<string>): Change[] {
  const kept = changes.filter((change) => paths.has(change.path) && (change.unsure || !unsure.has(change.path)));
  // If a file stays away from its old name, its new one is the only copy.
  const [whole, arrivalsOf] = [new Set(kept), traceMoves(changes)];
  for (const change of whole) for (const arrival of arrivalsOf(change)) whole.add(arrival);
  const folders = new Set([...whole].flatMap(({ path, from }) => foldersAbove(path).map((one) => `${from} ${one}`)));
  return changes.filter((change) => whole.has(change) || folders.has(`${change.from} ${change.path}`));
}
