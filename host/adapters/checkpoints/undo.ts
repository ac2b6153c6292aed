import { randomUUID } from "node:crypto";
import type { Change } from "./diff.ts";
import { currentBranch } from "./git.ts";
import { appendLedger, type Checkpoint, type Direction, readLedger } from "./ledger.ts";
import { type Moment, recordedSince } from "./net-changes.ts";
import type { CheckpointRepo } from "./paths.ts";
import { type Leftover, planSteps, type Step } from "./plan.ts";
import { settlePending } from "./record.ts";
import { takeSteps } from "./restore.ts";
import { changesSince } from "./snapshot.ts";

/** An undo or a redo that has been worked out, and not yet taken. */
export interface UndoPlan {
  label: string;
  steps: Step[];
  leftovers: Leftover[];
  gaps: string[];
  /** The files are those of another branch than the one that git is on now. */
  switched?: { from: string; to: string };
  /** The checkpoint is of version 1, and so takes everybody's changes back. */
  isWhole: boolean;
  /** Records the way back, and takes the steps. It gives those that failed. */
  take(): Promise<Map<Step, string>>;
}

/** Plans an undo or redo of the newest checkpoint that has something to restore or to report. */
export async function planUndo(
  repo: CheckpointRepo,
  direction: Direction,
  force: boolean,
): Promise<UndoPlan | undefined> {
  await settlePending(repo);
  for (const checkpoint of readLedger(repo.folder)[direction].reverse()) {
    const { id, label, branch, gaps, snapshot, told } = checkpoint;
    const changes = snapshot ? await changesSince(repo, snapshot) : checkpoint.changes;
    const plan = await planChanges(repo, { id, direction, label, branch, gaps, changes }, force);
    if (plan.steps.length === 0 && (told || plan.leftovers.length + gaps.length === 0)) continue;
    return { ...plan, isWhole: snapshot !== undefined };
  }
  return undefined;
}

/** Plans to take back all that has been done since a message, undos and redos included. */
export async function planUndoSince(repo: CheckpointRepo, message: Moment): Promise<UndoPlan | undefined> {
  await settlePending(repo);
  const { changes, gaps, branch } = recordedSince(repo, message);
  if (changes.length + gaps.length === 0) return undefined;
  const { undo, redo } = readLedger(repo.folder);
  const covered = [...undo, ...redo].filter((one) => one.changes.some(({ from }) => from >= message.at));
  const whole = { id: randomUUID(), direction: "undo" as const, label: message.label, branch, changes, gaps };
  const plan = await planChanges(repo, whole, false, covered);
  return plan.steps.length + plan.leftovers.length + gaps.length > 0 ? plan : undefined;
}

/** `covered` are other checkpoints whose changes this one holds. */
async function planChanges(
  repo: CheckpointRepo,
  { id, direction, label, branch, changes, gaps }: Checkpoint,
  force: boolean,
  covered: Checkpoint[] = [],
): Promise<UndoPlan> {
  const { steps, leftovers, remaining } = await planSteps(repo, changes, force);
  const now = await currentBranch(repo);
  const switched = branch === undefined || now === undefined || branch === now ? undefined : { from: branch, to: now };

  function recordWayBack(tried: Step[]): void {
    const from = Date.now();
    const back = direction === "undo" ? "redo" : "undo";
    const made = tried.flatMap((step) => changesOf(step).map((change) => ({ ...change, from, to: from, named: true })));
    if (made.length > 0)
      appendLedger(repo, { id: randomUUID(), direction: back, label, branch: now, changes: made, gaps: [] });
  }

  async function take(): Promise<Map<Step, string>> {
    // The way back is on disk before a file changes, and the checkpoint stays until all of them have.
    const failures = await takeSteps(repo, steps, recordWayBack);
    const failed = new Set([...failures.keys()].flatMap(({ path, source }) => [path, source]));
    const kept = [
      ...remaining.filter(({ path }) => !failed.has(path)),
      ...changes.filter(({ path }) => failed.has(path)),
    ];
    appendLedger(repo, { id, direction, label, branch, changes: kept, gaps: [], told: true });
    for (const other of covered) appendLedger(repo, { ...other, changes: [], gaps: [], told: true });
    return failures;
  }
  return { label, steps, leftovers, gaps, switched, isWhole: false, take };
}

function changesOf({ path, source, now, target }: Step): Pick<Change, "path" | "before" | "after">[] {
  return [{ path, before: now, after: target }, ...(source ? [{ path: source, before: target }] : [])];
}
