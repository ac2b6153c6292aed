import { randomUUID } from "node:crypto";
import { cp, lstat, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { codeOf, messageOf } from "../../host/base/errors.ts";
import { withLock } from "../../host/base/file-lock.ts";
import { isWithin } from "../../host/base/paths.ts";
import { makeFolders } from "../../host/base/replace-file.ts";
import { unlessMissing } from "../files.ts";
import type { AllowedRoots } from "./allowed-roots.ts";
import { missing, refuseFileAsFolder } from "./inspect.ts";

interface Move {
  source: string;
  destination: string;
}

export function taken(destination: string): Error {
  return new Error(`${destination} exists. Give the whole new path, or delete it first.`);
}

/** It takes the lock that a write to the destination takes, so that nothing comes there between the look and the move. */
export async function move(scope: AllowedRoots, args: Move): Promise<string> {
  return withLock(scope.entry(args.destination), () => moveUnlessTaken(scope, args));
}

async function moveUnlessTaken(scope: AllowedRoots, args: Move): Promise<string> {
  const [from, to] = [scope.entry(args.source), scope.entry(args.destination)];
  const [moved, inTheWay] = await Promise.all([from, to].map((path) => lstat(path).catch(unlessMissing)));
  if (!moved) throw missing(args.source);
  if (args.destination.endsWith("/") && !moved.isDirectory()) {
    throw new Error(
      `${args.destination} names a folder. Give the whole new path, such as ${args.destination}${basename(from)}`,
    );
  }
  const changesOnlyCase = from !== to && from.toLowerCase() === to.toLowerCase() && inTheWay?.ino === moved.ino;
  if (inTheWay && !changesOnlyCase) throw taken(args.destination);
  if (isWithin(from, to)) throw new Error(`${args.source} cannot be moved into itself.`);
  if (moved.isDirectory() && (await holdsHidden(scope, from, to))) {
    throw new Error(
      `Moving ${args.source} would touch paths that the user has hidden (--hide). Move its other files one by one.`,
    );
  }
  refuseFileAsFolder(to, args.destination);
  const removeFolders = makeFolders(dirname(to));
  const copied = await renameOrCopy(from, to).catch((error: unknown) => {
    removeFolders();
    throw new Error(`${args.source} was not moved, and is as it was: ${messageOf(error)}`);
  });
  if (copied) {
    await rm(from, { recursive: true }).catch((error: unknown) => {
      throw new Error(`${args.destination} is a whole copy, but ${args.source} was not removed: ${messageOf(error)}`);
    });
  }
  scope.seen?.forget(from);
  scope.seen?.forget(to);
  return `Moved ${args.source} to ${args.destination}.`;
}

/** Gives whether it had to copy, as it does to another device. A copy gets its name only once it is whole. */
async function renameOrCopy(from: string, to: string): Promise<boolean> {
  try {
    await rename(from, to);
    return false;
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
  }
  const draft = join(dirname(to), `.maitre-${randomUUID()}.tmp`);
  try {
    await cp(from, draft, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    await rename(draft, to);
    return true;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

export async function remove(scope: AllowedRoots, { path }: { path: string }): Promise<string> {
  const entry = scope.entry(path);
  const stats = await lstat(entry).catch(unlessMissing);
  if (!stats) throw missing(path);
  if (stats.isDirectory() && (await holdsHidden(scope, entry))) {
    throw new Error(`${path} holds files that the user has hidden (--hide). Delete its other files one by one.`);
  }
  if (stats.isFile()) scope.seen?.check(entry, path);
  await rm(entry, { recursive: true }).catch((error: unknown) => {
    throw stats.isDirectory()
      ? new Error(`${path} may be deleted in part. List what is left. ${messageOf(error)}`)
      : error;
  });
  scope.seen?.forget(entry);
  return `Deleted ${path}.`;
}

/** Whether anything in a folder is hidden where it is, or would be if the folder were at `movedTo`. */
async function holdsHidden(scope: AllowedRoots, folder: string, movedTo = folder): Promise<boolean> {
  if (!scope.hides) return false;
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const [here, there] = [join(folder, entry.name), join(movedTo, entry.name)];
    if (scope.isHidden(here) || scope.isHidden(there)) return true;
    if (entry.isDirectory() && (await holdsHidden(scope, here, there))) return true;
  }
  return false;
}
