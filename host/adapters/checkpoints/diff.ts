import { type Entries, type Entry, isSame } from "./entry.ts";
import { isAmong, nameOf } from "./paths.ts";

/** A file's times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 30;

/** What happened to one path between two moments. */
export interface Change {
  path: string;
  before?: Entry;
  after?: Entry;
  from: number;
  to: number;
  /** The call's arguments name the file. */
  named?: boolean;
  /** The user may have saved it while the call ran. */
  unsure?: true;
  /** The path that it had, if it was edited as well as moved. */
  movedFrom?: string;
  /** The paths that it was moved from, which an undo has restored while it had to leave this one. */
  partedFrom?: string[];
  /** Why it is not taken back unless the user insists. */
  doubt?: string;
  /** Why it took force. Whatever brings back the work that it replaced has this as its doubt. */
  overrode?: string;
}

/** Whether it was made before this time, and so can only have come to a new path by a move. */
export const isOlder = ({ born }: Entry, time: number) => born > 0 && born < time - CLOCK_SLACK_MS;

/** The changes since `before`, which was seen at the time `from`. */
export function changesBetween(before: Entries, after: Entries, from: number): Change[] {
  const to = Date.now();
  const differing = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => !isSame(before.get(path), after.get(path)),
  );
  if (differing.length === 0) return [];

  const closed = new Set([...before, ...after].flatMap(([path, { unstored }]) => (unstored ? `${path}/` : [])));
  const earlier = new Set([...before.values()].flatMap(({ id, blob }) => [id, blob ?? id]));
  const later = new Set([...after.values()].map(({ id }) => id));
  const lost = new Set(
    [...before].flatMap(([path, { id, unstored }]) => (unstored && !later.has(id) ? nameOf(path) : [])),
  );

  function doubtAbout(path: string, entry: Entry | undefined): string | undefined {
    if (!entry?.blob || earlier.has(entry.id) || earlier.has(entry.blob)) return undefined;
    if (isOlder(entry, from)) return "it was moved here from beyond undo's reach";
    const isCopy = !before.has(path) && path.split("/").some((name) => lost.has(name));
    return isCopy ? "it may be the last copy of something that cannot be brought back" : undefined;
  }

  // Nothing is known of what lay, or lies, inside an unstored folder.
  return differing
    .filter((path) => !isAmong(closed, path))
    .map((path) => {
      const change = { path, before: before.get(path), after: after.get(path), from, to };
      return { ...change, doubt: doubtAbout(path, change.after) };
    });
}
