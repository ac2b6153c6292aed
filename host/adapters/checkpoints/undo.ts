import { randomUUID } from "node:crypto";
import { fromByteString } from "../../base/byte-string.ts";
import type { Change } from "./diff.ts";
import { editedMovesBack, markEditedMoves } from "./edited-moves.ts";
import { type GitGains, gitGains } from "./git-gains.ts";
import { gitStateOf } from "./git-state.ts";
import { appendLedger, type Checkpoint, type Direction, keyOf, readLedger } from "./ledger.ts";
import { holdOldEnds, withPartedMoves } from "./moves.ts";
import { type Moment, recordedSince } from "./net-changes.ts";
import type { CheckpointRepo } from "./paths.ts";
import { mergeBack, planSteps, type Step } from "./plan.ts";
import { settlePending } from "./record.ts";
import { takeSteps, untouched } from "./restore.ts";
import { selectChanges } from "./select.ts";
import { joinShortfalls, type Leftover } from "./shortfall.ts";
import { changesSince } from "./snapshot.ts";
import { changesToKeep, markMovedUnsure } from "./unsure.ts";

/** An undo or a redo that has been worked out, and not yet taken. */
export interface UndoPlan {
  label: string;
  steps: Step[];
  leftovers: Leftover[];
  gaps: string[];
  caches: string[];
  git?: GitGains;
  /** The files are those of another branch than the one that git is on now. */
  switched?: { from: string; to: string };
  /** The checkpoint is of version 1, and so takes everybody's changes back. */
  isWhole: boolean;
  /** It is a redo of part of a message's work, and a later undo takes that back with the rest. */
  rejoins: boolean;
  /** It takes back such a redo alone, since a later message has changed the same files. */
  apart: boolean;
  /** The plan that counts what happened to these files as the user's own work. */
  keeping(paths: string[]): Promise<UndoPlan>;
  /** Records the way back, and takes the steps. It gives those that failed. */
  take(): Promise<Map<Step, string>>;
}

/** Plans an undo or redo of the newest checkpoint that has something to restore or to report, `only` at some paths. */
export async function planUndo(
  repo: CheckpointRepo,
  direction: Direction,
  force: boolean,
  only?: (path: string) => boolean,
): Promise<UndoPlan | undefined> {
  await settlePending(repo);
  const checkpoints = readLedger(repo.folder)[direction].reverse();
  for (const [place, checkpoint] of checkpoints.entries()) {
    const { gaps, snapshot, told } = checkpoint;
    const changes = snapshot ? await changesSince(repo, snapshot) : checkpoint.changes;
    if (changes.length + gaps.length === 0) continue;
    markEditedMoves(repo, changes);
    markMovedUnsure(changes);
    if (direction === "redo") holdOldEnds(changes, checkpoints.slice(0, place));
    if (only) {
      const { selected, rest } = selectChanges(changes, only);
      if (selected.length === 0) continue;
      if (snapshot) throw new Error("a checkpoint from an earlier maitre can only be taken back whole");
      const part = { ...checkpoint, changes: selected, gaps: [], spared: { changes: rest, gaps } };
      const plan = await planChanges(repo, part, force);
      if (plan.steps.length + plan.leftovers.length === 0) continue;
      await checkOrder(repo, selected, checkpoints.slice(0, place), force);
      return plan;
    }
    const plan = await planChanges(repo, { ...checkpoint, changes }, force);
    if (plan.steps.length === 0 && (told || plan.leftovers.length + gaps.length === 0)) continue;
    return { ...plan, isWhole: snapshot !== undefined };
  }
  return undefined;
}

/** The other end of a move may have changed since. Taken out of order, the file would be lost, or get two names. */
async function checkOrder(repo: CheckpointRepo, selected: Change[], later: Checkpoint[], force: boolean) {
  const paths = new Set(selected.flatMap(({ path, before, after }) => ((before ?? after)?.blob ? path : [])));
  for (const { label, changes } of later) {
    const shared = changes.filter(({ path }) => paths.has(path));
    const [step] = shared.length > 0 ? (await planSteps(repo, shared, force)).steps : [];
    if (!step) continue;
    const name = fromByteString(step.path);
    throw new Error(`a move links this to ${name}, which "${label}" changed too. Name ${name} first`);
  }
}

/** Plans to take back all that has been done since a message, undos and redos included. */
export async function planUndoSince(repo: CheckpointRepo, message: Moment): Promise<UndoPlan | undefined> {
  await settlePending(repo);
  const { changes, gaps, ...git } = recordedSince(repo, message);
  if (changes.length + gaps.length === 0) return undefined;
  markEditedMoves(repo, changes);
  markMovedUnsure(changes);
  const { undo, redo } = readLedger(repo.folder);
  const covered = [...undo, ...redo].filter((one) => one.changes.some(({ from }) => from >= message.at));
  const whole = { id: randomUUID(), direction: "undo" as const, label: message.label, ...git, changes, gaps };
  const plan = await planChanges(repo, whole, false, covered);
  return plan.steps.length + plan.leftovers.length + gaps.length > 0 ? plan : undefined;
}

/** What git has gained in a session that has no file to restore. */
export async function gitGainsOfSession(repo: CheckpointRepo): Promise<GitGains | undefined> {
  const first = readLedger(repo.folder).undo.find(({ tips }) => tips);
  return first && gitGains(repo, first, await gitStateOf(repo));
}

/**
 * `covered` are other checkpoints whose changes this one holds, and `theirs` are changes that the user has claimed.
 * What is `spared` is left for a later undo.
 */
async function planChanges(
  repo: CheckpointRepo,
  checkpoint: Checkpoint & { spared?: Pick<Checkpoint, "changes" | "gaps"> },
  force: boolean,
  covered: Checkpoint[] = [],
  theirs: Change[] = [],
): Promise<UndoPlan> {
  const { id, direction, label, branch, tips, changes, gaps, spared, beyond, origin = id } = checkpoint;
  const { steps, leftovers, caches, remaining } = await planSteps(
    repo,
    changes,
    force,
    theirs.map(({ path }) => path),
  );
  const now = await gitStateOf(repo);
  const isSwitched = branch !== undefined && now.branch !== undefined && branch !== now.branch;
  const switched = isSwitched ? { from: branch, to: now.branch ?? "" } : undefined;
  const git = direction === "undo" ? await gitGains(repo, checkpoint, now, steps) : undefined;
  const { home, apart } = direction === "redo" ? restOfMessage(repo, origin, steps) : {};
  const rejoins = home !== undefined && !home.told;
  const isRetold = direction === "undo" && !spared && steps.length > 0;
  const shortfall = joinShortfalls(isRetold ? beyond : undefined, { leftovers, gaps });

  function keeping(paths: string[]): Promise<UndoPlan> {
    const unsure = new Set(steps.flatMap((step) => (step.unsure ? step.path : [])));
    const kept = new Set(changesToKeep(changes, new Set(paths), unsure));
    const rest = changes.filter((change) => !kept.has(change));
    return planChanges(repo, { ...checkpoint, changes: rest }, force, covered, [...theirs, ...kept]);
  }

  async function take(): Promise<Map<Step, string>> {
    const from = Date.now();
    const standing = readLedger(repo.folder).undo;
    const position = standing.findIndex((one) => one.id === id);
    const later = position < 0 ? [] : standing.slice(position + 1);
    const sources = editedMovesBack(changes, steps);
    const restored = steps.flatMap(({ path, target }) => (target?.blob ? path : []));
    const marked = withPartedMoves(changes, remaining, restored);
    // A redo may become a checkpoint of its own, which must still know the two ends for one file.
    const parted = new Map(
      [...changes, ...marked].flatMap(({ path, partedFrom }) => (partedFrom ? [[path, partedFrom]] : [])),
    );
    const madeBy = (step: Step): Change[] =>
      changesOf(step).map((change) => ({
        ...change,
        from,
        to: from,
        named: true,
        ...step.marks,
        movedFrom: sources.get(change.path),
        partedFrom: parted.get(change.path),
      }));
    const unrecorded = { leftovers: leftovers.filter(({ kind }) => kind !== "contested"), gaps };
    const passedOn = direction === "undo" ? joinShortfalls(beyond, unrecorded) : beyond;
    // The way back is on disk before a file changes, and the checkpoint stays until all of them have.
    const failures = await takeSteps(repo, steps, (tried) => {
      // After a redo, the commits that were made since the message began are still there to tell of.
      const place = home ? { id: home.id, rejoins } : { id: randomUUID(), apart };
      const back = { ...place, origin, label, branch: now.branch, tips, changes: tried.flatMap(madeBy), gaps: [] };
      if (tried.length > 0)
        appendLedger(repo, { ...back, beyond: passedOn, direction: direction === "undo" ? "redo" : "undo" });
    });
    const failed = new Set([...failures.keys()].flatMap(({ path, source }) => [path, source]));
    const kept = withPartedMoves(
      changes,
      [...remaining.filter(({ path }) => !failed.has(path)), ...changes.filter(({ path }) => failed.has(path))],
      restored.filter((path) => !failed.has(path)),
    );
    // A step that failed halfway still needs its way back.
    const notMade = (await untouched(repo, [...failures.keys()])).flatMap(madeBy);
    const withdrawn = [...notMade, ...theirs].map(keyOf);
    const left =
      spared && spared.changes.length + spared.gaps.length > 0 ? withSpared(kept, spared) : { changes: kept, gaps: [] };
    appendLedger(repo, {
      id,
      origin,
      direction,
      label,
      branch,
      tips,
      ...left,
      apart: checkpoint.apart,
      beyond,
      told: true,
      withdrawn,
    });
    if (direction === "undo")
      await updateLeftovers(
        repo,
        later,
        steps.filter((step) => !failures.has(step)),
      );
    for (const other of covered) appendLedger(repo, { ...other, changes: [], gaps: [], told: true });
    return failures;
  }
  return {
    label,
    steps,
    ...shortfall,
    caches,
    git,
    switched,
    isWhole: false,
    rejoins,
    apart: checkpoint.apart === true,
    keeping,
    take,
  };
}

/**
 * The checkpoint with the rest of the work that these steps redo, unless a later one has changed the same files.
 * One that holds only what an undo had to leave has no place to keep, and becomes the newest.
 */
function restOfMessage(repo: CheckpointRepo, origin: string, steps: Step[]): { home?: Checkpoint; apart?: boolean } {
  const checkpoints = readLedger(repo.folder).undo;
  const parts = checkpoints.filter((checkpoint) => (checkpoint.origin ?? checkpoint.id) === origin);
  const home = parts.findLast(({ told }) => !told) ?? parts.at(-1);
  if (!home) return {};
  const paths = new Set([...steps, ...(home.told ? home.changes : [])].map(({ path }) => path));
  const later = checkpoints.slice(checkpoints.indexOf(home) + 1);
  return later.some(({ changes }) => changes.some(({ path }) => paths.has(path))) ? { apart: true } : { home };
}

/** Takes what these steps undid out of what `later` undos had to leave, or to force those would bring it back. */
async function updateLeftovers(repo: CheckpointRepo, later: Checkpoint[], steps: Step[]): Promise<void> {
  const byPath = new Map(steps.map((step) => [step.path, step]));
  for (const checkpoint of later) {
    if (!checkpoint.told || !checkpoint.changes.some(({ path }) => byPath.has(path))) continue;
    for (const change of checkpoint.changes) {
      const { now: after, target: before } = byPath.get(change.path) ?? {};
      for (const side of ["before", "after"] as const)
        change[side] = (await mergeBack(repo, { before, after }, change[side])) ?? change[side];
    }
    appendLedger(repo, checkpoint);
  }
}

/** A folder's change may be on both sides. */
function withSpared(kept: Change[], { changes, gaps }: Pick<Checkpoint, "changes" | "gaps">) {
  const keys = new Set(changes.map(keyOf));
  return { changes: [...changes, ...kept.filter((change) => !keys.has(keyOf(change)))], gaps, partly: true };
}

function changesOf({ path, source, now, target }: Step): Pick<Change, "path" | "before" | "after">[] {
  return [{ path, before: now, after: target }, ...(source ? [{ path: source, before: target }] : [])];
}
