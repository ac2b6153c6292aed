import { readdirSync } from "node:fs";
import { fromByteString } from "../../base/byte-string.ts";
import { attempt } from "../../base/errors.ts";
import { blobFile, saveBlob } from "./blobs.ts";
import { isIgnoredCache } from "./caches.ts";
import type { Change } from "./diff.ts";
import { type Entries, type Entry, isSame } from "./entry.ts";
import { runGit } from "./git.ts";
import { traceMoves, traceOnward } from "./moves.ts";
import { ownChanges } from "./own-changes.ts";
import { type CheckpointRepo, locate } from "./paths.ts";
import { probeEntries, readContents, unstoredIds } from "./scan.ts";
import type { Leftover } from "./shortfall.ts";

const CONTESTED = "it has been changed by someone else too";

/** What an undo does to one path. */
export interface Step {
  action: "revert" | "merge" | "recreate" | "delete" | "move";
  path: string;
  now?: Entry;
  target?: Entry;
  /** For a move: where it is now. */
  source?: string;
  /** It takes back a change that may be the user's own. */
  unsure?: true;
  /** What the record of this step inherits, so that no undo or redo turns someone else's work into the agent's. */
  marks?: Pick<Change, "doubt" | "unsure" | "overrode">;
}

export interface Plan {
  steps: Step[];
  leftovers: Leftover[];
  /** The paths of ignored caches, which stay as they are. */
  caches: string[];
  /** The changes that are left to a forced undo. */
  remaining: Change[];
}

/**
 * Works out how to take changes back, and keep whatever else has happened. It stores all that it would replace.
 * Force does not reach the paths at which the user has `kept` something.
 */
export async function planSteps(
  repo: CheckpointRepo,
  changes: Change[],
  force: boolean,
  kept: string[] = [],
): Promise<Plan> {
  const unforced = new Set(kept);
  const chains = ownChanges(repo, changes);
  const unstored = unstoredIds([...chains.values()].map((chain) => chain[0]?.before));
  const present = await readContents(repo, probeEntries(repo, chains.keys(), unstored), new Map());
  const survey = { chains, unstored, present, arrivalsOf: traceMoves([...chains.values()].flat()) };
  // A move is taken back at both ends or at neither, or the only copy would go. To hold one back may hold another.
  for (;;) {
    const plan = await planPaths(repo, survey, (path) => force && !unforced.has(path));
    let isSettled = true;
    for (const departure of plan.remaining) {
      for (const arrival of survey.arrivalsOf(departure)) {
        if (arrival.doubt && unforced.has(arrival.path)) continue;
        unforced.add(arrival.path);
        arrival.doubt ??= `it came from ${fromByteString(departure.path)}, and cannot go back there`;
        isSettled = false;
      }
    }
    if (!isSettled) continue;
    if (force) markOverridden(plan.steps, changes, await planSteps(repo, changes, false));
    return { ...plan, steps: spareFullFolders(repo, plan.steps) };
  }
}

/** Marks the forced steps that replace what the `gentle` plan spares, under whichever name that has now. */
function markOverridden(steps: Step[], changes: Change[], gentle: Plan): void {
  const forced = new Map(steps.map((step) => [step.path, step]));
  const reasons = new Map(
    gentle.leftovers.flatMap(({ kind, path, why }) => (kind === "contested" ? [[path, why]] : [])),
  );
  for (const { path, target } of gentle.steps) {
    if (!reasons.has(path) && !isSame(target, forced.get(path)?.target)) reasons.set(path, CONTESTED);
  }
  const onwardFrom = traceOnward(changes);
  for (const [path, why] of reasons) {
    for (const name of [path, ...onwardFrom(path).map((arrival) => arrival.path)]) {
      const step = forced.get(name);
      if (step?.marks && step.now && step.now.kind !== "folder") step.marks.overrode ??= why;
    }
  }
}

/** The steps, which are in the order of their paths, less the deletes of folders that will still hold something. */
function spareFullFolders(repo: CheckpointRepo, steps: Step[]): Step[] {
  const gone = new Set(steps.flatMap(({ action, path, source }) => (action === "delete" ? path : (source ?? []))));
  for (const { action, path, now } of steps.toReversed()) {
    if (action !== "delete" || now?.kind !== "folder") continue;
    const names = attempt(() => readdirSync(locate(repo, path), "latin1")) ?? [];
    if (names.some((name) => !gone.has(`${path}/${name}`))) gone.delete(path);
  }
  return steps.filter(({ action, path }) => action !== "delete" || gone.has(path));
}

interface Survey {
  chains: Map<string, Change[]>;
  unstored: Set<string>;
  present: Entries;
  arrivalsOf(departure: Change): Change[];
}

async function planPaths(
  repo: CheckpointRepo,
  { chains, unstored, present, arrivalsOf }: Survey,
  isForced: (path: string) => boolean,
): Promise<Plan> {
  const whereNow = new Map([...present].map(([path, { id }]) => [id, path]));
  const plan: Plan = { steps: [], leftovers: [], caches: [], remaining: [] };

  for (const [path, chain] of [...chains].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const [first, now] = [chain[0]?.before, present.get(path)];
    const force = isForced(path);
    const leave = (kind: Leftover["kind"], why: string) => plan.leftovers.push({ kind, path, why });
    // What was moved away from here, or deleted, may hold someone else's work, though the path is as it was at first.
    const tookOthers = (change: Change, place: number) =>
      !isSame(change.before, now) &&
      (arrivalsOf(change).length > 0 ||
        (!now && !change.after && !change.before?.unstored && !isSame(chain[place - 1]?.after, change.before)));
    if ((isSame(first, now) && (first?.unstored || !chain.some(tookOthers))) || (!first && now && unstored.has(now.id)))
      continue;
    const isCache = chain.every(isIgnoredCache);
    if (first?.unstored) {
      const source = whereNow.get(first.id);
      const moved = source === undefined || source === path ? undefined : present.get(source);
      if (moved) plan.steps.push({ action: "move", path, source, now, target: moved });
      else if (isCache) plan.caches.push(path);
      else if (now?.kind === "file") leave("ignored", "it was changed, and is ignored or too large");
      else leave("lost", `it was ${now ? "replaced" : "deleted"}, and was ignored or too large`);
    } else if (now?.unstored || (!first && now && chain.at(-1)?.after?.unstored)) {
      if (first) leave("lost", "it is ignored or too large, so it could not be put back");
      else if (isCache) plan.caches.push(path);
      else leave("ignored", "it is new, and stays because it is ignored or too large");
    } else {
      const { target, merged, left } = force
        ? { target: first, merged: false, left: [] }
        : await unwind(repo, chain, now);
      const isFolder = now?.kind === "folder" && !first;
      if (left.length > 0 && !isFolder) {
        leave("contested", left.at(-1)?.doubt ?? CONTESTED);
        plan.remaining.push(...left);
      }
      const action = !target
        ? "delete"
        : !now || (now.kind === "folder") !== (target.kind === "folder")
          ? "recreate"
          : merged
            ? "merge"
            : "revert";
      if (isSame(target, now)) continue;
      const taken = chain.slice(left.length);
      const unsure = taken.find((change) => change.unsure)?.unsure;
      const marks = { unsure, doubt: taken.find((change) => change.overrode)?.overrode };
      plan.steps.push({ action, path, now, target, unsure: force ? undefined : unsure, marks });
    }
  }
  return plan;
}

/** Takes one path's changes back, newest first, as far as that loses nobody else's. */
async function unwind(repo: CheckpointRepo, chain: Change[], now: Entry | undefined) {
  const left = [...chain];
  let [target, merged] = [now, false];
  for (let change = left.at(-1); change; left.pop(), change = left.at(-1)) {
    if (isSame(target, change.before)) continue;
    if (change.doubt) break;
    if (isSame(target, change.after)) target = change.before;
    else {
      const result = await mergeBack(repo, change, target);
      if (!result) break;
      [target, merged] = [result, true];
    }
  }
  return { target, merged, left };
}

/** The file as it is, less one change, if the two touch different lines. */
export async function mergeBack(
  repo: CheckpointRepo,
  { before, after }: Pick<Change, "before" | "after">,
  now: Entry | undefined,
): Promise<Entry | undefined> {
  if (!now || !before || !after || [now, after, before].some(({ kind, blob }) => kind !== "file" || !blob))
    return undefined;
  const mode = now.mode === after.mode ? before.mode : now.mode;
  if (now.blob === after.blob || before.blob === after.blob)
    return { ...now, mode, blob: now.blob === after.blob ? before.blob : now.blob };
  const files = [now, after, before].map(({ blob = "" }) => blobFile(repo, blob));
  const where = { cwd: repo.folder, env: { GIT_CONFIG_NOSYSTEM: "1" } };
  const result = await runGit(repo, ["merge-file", "--stdout", "--quiet", ...files], where).catch(() => undefined);
  return result?.code === 0 ? { ...now, mode, blob: saveBlob(repo, Buffer.from(result.output, "latin1")) } : undefined;
}
