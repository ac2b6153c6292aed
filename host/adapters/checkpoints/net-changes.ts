import type { Change } from "./diff.ts";
import { type Entry, isSame } from "./entry.ts";
import type { GitState } from "./git-state.ts";
import { keyOf, type Line, readLedger, readLines } from "./ledger.ts";
import { ownChanges } from "./own-changes.ts";
import type { CheckpointRepo } from "./paths.ts";
import { mergeBack } from "./plan.ts";
import { peekPending } from "./record.ts";
import { readSnapshots } from "./version-1.ts";

/** One of the user's messages: its entry, its time, and its first words. */
export interface Moment {
  seq: number;
  at: number;
  label: string;
}

const START = { seq: 0, at: 0 };

/** Every change that a session has made since a message, by a call, an undo or a redo, and what is missing from them. */
export function recordedSince(
  { folder }: CheckpointRepo,
  { seq, at }: Omit<Moment, "label">,
): { changes: Change[]; gaps: string[] } & GitState {
  const lines = readLines(folder).filter(({ told }) => !told);
  const changes = lines.flatMap((line) => line.changes.filter(({ from }) => from >= at));
  // A gap has no time, but its checkpoint's id ends with the message's `seq`.
  const gaps = lines.flatMap((line) => (Number(line.id.split(":")[1]) < seq ? [] : line.gaps));
  if (readSnapshots(folder).some(({ snapshot }) => snapshot.at >= at))
    gaps.push("what a checkpoint of version 1 holds, which only a plain undo reads");
  const first = lines.find(
    ({ id, changes }) => Number(id.split(":")[1]) >= seq || changes.some(({ from }) => from >= at),
  );
  return { changes, gaps: [...new Set(gaps)], branch: first?.branch, tips: first?.tips };
}

/** What those changes come to, by path. A file has more than one where someone else changed it in between. */
export async function netChanges(repo: CheckpointRepo, since = START): Promise<{ changes: Change[]; gaps: string[] }> {
  const pending = await peekPending(repo);
  const recorded = recordedSince(repo, since);
  const changes = [...recorded.changes, ...pending.changes.filter(({ from }) => from >= since.at)];
  const gaps = [...new Set([...recorded.gaps, ...pending.gaps])];
  if (changes.length === 0) return { changes, gaps };
  const lines = readLines(repo.folder).filter(({ told }) => !told);
  const keysOf = (some: Line[]) => new Set(some.flatMap((line) => line.changes.map(keyOf)));
  const byUndo = keysOf(lines.filter(({ direction }) => direction === "redo"));
  const byEither = keysOf(lines.filter(({ direction, origin }) => direction === "redo" || origin));
  const standing = new Set(
    [...readLedger(repo.folder).undo, pending].flatMap((one) => one.changes.map(({ path }) => path)),
  );
  const net: Change[] = [];
  for (const [path, chain] of [...ownChanges(repo, changes)].sort(([a], [b]) => (a < b ? -1 : 1))) {
    // An undo or a redo that returns the file to an earlier state returns its diff to what it was then.
    const earlier: { entry?: Entry; stretches: Change[] }[] = [];
    let stretches: Change[] = [];
    for (const change of chain) {
      const key = keyOf(change);
      const known = byEither.has(key) ? earlier.findLast(({ entry }) => isSame(entry, change.after)) : undefined;
      earlier.push({ entry: change.before, stretches });
      stretches = known?.stretches ?? (await withChange(repo, stretches, change, byUndo.has(key)));
    }
    // Force passes over what someone else did to a file that has come and gone.
    const isOver = !standing.has(path) && isSame(chain[0]?.before, chain.at(-1)?.after);
    if (!isOver) net.push(...stretches);
  }
  return { changes: net, gaps };
}

const isChange = ({ before, after }: Change) => !isSame(before, after);

/**
 * Adds a change to one path's stretches, each of which has nobody else's change within it. An undo that followed someone
 * else's edit is taken out of the earlier stretches, or the two would both be shown.
 */
async function withChange(repo: CheckpointRepo, stretches: Change[], change: Change, undoes: boolean) {
  const left = [...stretches];
  let next = change;
  for (let last = left.at(-1); last && isChange(next); last = left.at(-1)) {
    const follows = isSame(last.after, next.before);
    const isPlain = follows || (undoes && isSame(next.after, last.before));
    const merged =
      undoes && !isPlain ? await mergeBack(repo, { before: next.after, after: next.before }, last.after) : undefined;
    if (!isPlain && !merged) break;
    const marks = { doubt: last.doubt ?? next.doubt, unsure: last.unsure ?? next.unsure };
    next = { ...last, ...marks, after: merged ?? next.after };
    left.pop();
  }
  return isChange(next) ? [...left, next] : left;
}
