import type { Change } from "./diff.ts";
import { isSame } from "./entry.ts";
import type { GitState } from "./git-state.ts";
import { keyOf, readLines } from "./ledger.ts";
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
  const byUndo = new Set(
    readLines(repo.folder).flatMap((line) => (line.direction === "redo" ? line.changes.map(keyOf) : [])),
  );
  const net: Change[] = [];
  for (const [, chain] of [...ownChanges(repo, changes)].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const stretches: Stretch[] = [];
    for (const change of chain) {
      const [last, undoes] = [stretches.at(-1), byUndo.has(keyOf(change))];
      if (last && isSame(last.after, change.before))
        Object.assign(last, {
          after: change.after,
          doubt: last.doubt ?? change.doubt,
          unsure: last.unsure ?? change.unsure,
          undoes: last.undoes || undoes,
        });
      else stretches.push({ ...change, undoes });
    }
    net.push(...(await cancelUndone(repo, stretches)));
  }
  return { changes: net, gaps };
}

/** One path's changes with nobody else's between them. It `undoes` if an undo is among them. */
type Stretch = Change & { undoes: boolean };

const isChange = ({ before, after }: Change) => !isSame(before, after);

/** An undo that followed someone else's edit is taken out of the earlier changes, or the two would both be shown. */
async function cancelUndone(repo: CheckpointRepo, stretches: Stretch[]): Promise<Stretch[]> {
  const left: Stretch[] = [];
  for (let stretch of stretches) {
    for (let last = left.at(-1); last && stretch.undoes && isChange(stretch); last = left.at(-1)) {
      const isWhole = isSame(stretch.after, last.before);
      const after = isWhole
        ? last.before
        : await mergeBack(repo, { before: stretch.after, after: stretch.before }, last.after);
      if (!isWhole && !after) break;
      stretch = { ...last, after, unsure: last.unsure ?? stretch.unsure, undoes: true };
      left.pop();
    }
    if (isChange(stretch)) left.push(stretch);
  }
  return left;
}
