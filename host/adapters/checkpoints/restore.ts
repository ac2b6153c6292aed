import * as fs from "node:fs";
import { setImmediate } from "node:timers/promises";
import { fromByteString } from "../../base/byte-string.ts";
import { messageOf } from "../../base/errors.ts";
import { hashOf, readBlob } from "./blobs.ts";
import { type Entry, isSame } from "./entry.ts";
import { type CheckpointRepo, foldersAbove, locate, statsOf } from "./paths.ts";
import type { Step } from "./plan.ts";
import { probeEntries, readContents } from "./scan.ts";

/**
 * Takes the steps, which are in the order of their paths. It gives those that failed, with the reason.
 * Before a file changes, `record` is given the steps that will be tried.
 */
export async function takeSteps(
  repo: CheckpointRepo,
  steps: Step[],
  record: (tried: Step[]) => void,
): Promise<Map<Step, string>> {
  const failures = new Map<Step, string>();
  async function attempt(some: Step[], work: (step: Step) => void): Promise<void> {
    for (const step of some) {
      try {
        if (!failures.has(step)) work(step);
      } catch (error) {
        failures.set(step, messageOf(error).replace(/^E[A-Z]+: ([^,]+),.*/s, "$1"));
      }
      await setImmediate();
    }
  }
  // The user may have gone on editing while the question stood.
  const ready = new Set(await untouched(repo, steps));
  for (const step of steps) if (!ready.has(step)) failures.set(step, "it has just changed");
  record(steps.filter((step) => !failures.has(step)));

  const folders = steps.filter(({ action, target }) => action !== "move" && target?.kind === "folder");
  const files = steps.filter(({ action, target }) => action !== "move" && target && target.kind !== "folder");
  const filePaths = new Set(files.map(({ path }) => path));
  const deletes = steps.filter(({ action }) => action === "delete").reverse();
  const isInTheWay = ({ path }: Step) => foldersAbove(path).some((folder) => filePaths.has(folder));

  await attempt(folders, (step) => makeFolder(repo, step));
  await attempt(
    steps.filter(({ action }) => action === "move"),
    (step) => moveBack(repo, step),
  );
  await attempt(deletes.filter(isInTheWay), (step) => remove(repo, step));
  await attempt(files, (step) => write(repo, step));
  // A new file may be an old one under another name, so none goes while an old one is still missing.
  const isMissing = [...failures.keys()].some(({ action }) => action === "recreate" || action === "move");
  await attempt(
    deletes.filter((step) => !isInTheWay(step)),
    (step) => {
      if (isMissing && step.now?.kind !== "folder") throw new Error("it stays until the other files are back");
      remove(repo, step);
    },
  );
  await attempt(folders.reverse(), ({ path, target }) => setAccess(locate(repo, path), target));
  return failures;
}

/** The steps whose paths are as they were when the steps were planned. */
export async function untouched(repo: CheckpointRepo, steps: Step[]): Promise<Step[]> {
  const paths = steps.map(({ path }) => path);
  const present = await readContents(repo, probeEntries(repo, paths), new Map(), hashOf);
  return steps.filter(({ path, now }) => isSame(now, present.get(path)));
}

function makeParents(repo: CheckpointRepo, path: string): void {
  for (const folder of foldersAbove(path)) {
    const stats = statsOf(repo, folder);
    if (!stats) fs.mkdirSync(locate(repo, folder));
    else if (!stats.isDirectory()) throw new Error(`${fromByteString(folder)} is in its way`);
  }
}

function makeFolder(repo: CheckpointRepo, { path, now }: Step): void {
  if (now?.kind === "folder") return;
  makeParents(repo, path);
  if (now) fs.unlinkSync(locate(repo, path));
  fs.mkdirSync(locate(repo, path), 0o700);
}

function moveBack(repo: CheckpointRepo, { path, source = "" }: Step): void {
  makeParents(repo, path);
  if (statsOf(repo, path)) throw new Error("something else is in its place");
  fs.renameSync(locate(repo, source), locate(repo, path));
}

/** A folder that still holds something stays. */
function remove(repo: CheckpointRepo, { path, now }: Step): void {
  if (now?.kind !== "folder") fs.unlinkSync(locate(repo, path));
  else if (fs.readdirSync(locate(repo, path)).length === 0) fs.rmdirSync(locate(repo, path));
}

function write(repo: CheckpointRepo, { path, now, target }: Step): void {
  const content = readBlob(repo, target?.blob);
  makeParents(repo, path);
  const file = locate(repo, path);
  const draft = locate(repo, [...foldersAbove(path).slice(-1), `.maitre-undo-${process.pid}`].join("/"));
  try {
    if (target?.kind === "link") fs.symlinkSync(content, draft);
    else fs.writeFileSync(draft, content, { flag: "wx", mode: 0o600 });
    const isOwned = setAccess(draft, target);
    // Only root can give a file away, so another user's is written in place.
    if (!isOwned && now?.kind === "file" && target?.kind === "file") fs.writeFileSync(file, content);
    else {
      if (now?.kind === "folder") fs.rmdirSync(file);
      fs.renameSync(draft, file);
    }
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Sets the owner and the mode, and says whether the owner could be set. */
function setAccess(file: Buffer, entry: Entry | undefined): boolean {
  let isOwned = true;
  try {
    if (entry?.owner) fs.lchownSync(file, ...entry.owner);
  } catch {
    isOwned = false;
  }
  if (entry && entry.kind !== "link") fs.chmodSync(file, entry.mode & (isOwned ? 0o7777 : 0o777));
  return isOwned;
}
