import type { Change } from "./diff.ts";
import { isSame } from "./entry.ts";
import type { GitState } from "./git-state.ts";
import { readLines } from "./ledger.ts";
import { ownChanges } from "./own-changes.ts";
import type { CheckpointRepo } from "./paths.ts";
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
export function netChanges(repo: CheckpointRepo, since = START): { changes: Change[]; gaps: string[] } {
  const { changes, gaps } = recordedSince(repo, since);
  if (changes.length === 0) return { changes, gaps };
  const joined: Change[] = [];
  for (const [path, chain] of [...ownChanges(repo, changes)].sort(([a], [b]) => (a < b ? -1 : 1))) {
    for (const change of chain) {
      const last = joined.at(-1);
      if (last?.path === path && isSame(last.after, change.before))
        Object.assign(last, { after: change.after, unsure: last.unsure ?? change.unsure });
      else joined.push(change);
    }
  }
  return { changes: joined.filter(({ before, after }) => !isSame(before, after)), gaps };
}
