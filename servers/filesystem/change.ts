import { cp, lstat, mkdir, readdir, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unlessMissing, writeAtomically } from "../files.ts";
import { count } from "../text.ts";
import { applyEdit, type Edit } from "./edit.ts";
import { fileAt, isBinary, missing, sizeInWords } from "./inspect.ts";
import { isWithin } from "./paths.ts";
import type { Scope } from "./scope.ts";

const MAX_EDIT_BYTES = 50_000_000;

export async function writeFile(scope: Scope, { path, content }: { path: string; content: string }): Promise<string> {
  if (path.endsWith("/")) throw new Error(`${path} names a folder. Write a file in it, and the folder is made too.`);
  const real = scope.target(path);
  const before = await fileAt(real, path);
  if (!before) await makeFolderFor(real, path);
  await writeAtomically(real, content, before);
  return `${before ? "Replaced" : "Created"} ${path} (${sizeInWords(Buffer.byteLength(content))}).`;
}

export async function editFile(scope: Scope, { path, ...edit }: Edit & { path: string }): Promise<string> {
  const real = scope.target(path);
  const before = await fileAt(real, path);
  if (!before) throw missing(path);
  if (before.size > MAX_EDIT_BYTES) {
    throw new Error(`${path} is ${sizeInWords(before.size)}. A file to edit may be ${sizeInWords(MAX_EDIT_BYTES)}.`);
  }
  const original = await readFile(real);
  if (isBinary(original)) throw new Error(`${path} is binary or UTF-16, so it cannot be edited as text.`);
  const { content, places, firstLine } = applyEdit(original, edit);
  await writeAtomically(real, content, before);
  return `Edited ${path}: ${count(places, "place")}, ${places > 1 ? "from" : "at"} line ${firstLine}.`;
}

export async function move(scope: Scope, args: { source: string; destination: string }): Promise<string> {
  const [from, to] = [scope.entry(args.source), scope.entry(args.destination)];
  const [moved, inTheWay] = await Promise.all([from, to].map((path) => lstat(path).catch(unlessMissing)));
  if (!moved) throw missing(args.source);
  const changesOnlyCase = from !== to && from.toLowerCase() === to.toLowerCase() && inTheWay?.ino === moved.ino;
  if (inTheWay && !changesOnlyCase)
    throw new Error(`${args.destination} exists. Give the whole new path, or delete it first.`);
  if (isWithin(from, to)) throw new Error(`${args.source} cannot be moved into itself.`);
  if (moved.isDirectory() && (await holdsHidden(scope, from, to))) {
    throw new Error(
      `Moving ${args.source} would touch paths that the user has hidden (--hide). Move its other files one by one.`,
    );
  }
  await makeFolderFor(to, args.destination);
  await rename(from, to).catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== "EXDEV") throw error;
    await cp(from, to, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    await rm(from, { recursive: true });
  });
  return `Moved ${args.source} to ${args.destination}.`;
}

export async function remove(scope: Scope, { path }: { path: string }): Promise<string> {
  const entry = scope.entry(path);
  const stats = await lstat(entry).catch(unlessMissing);
  if (!stats) throw missing(path);
  if (stats.isDirectory() && (await holdsHidden(scope, entry))) {
    throw new Error(`${path} holds files that the user has hidden (--hide). Delete its other files one by one.`);
  }
  await rm(entry, { recursive: true });
  return `Deleted ${path}.`;
}

async function makeFolderFor(real: string, path: string): Promise<void> {
  await mkdir(dirname(real), { recursive: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EEXIST" && error.code !== "ENOTDIR") throw error;
    throw new Error(`${path} cannot be made, as one of the folders in its path is a file.`);
  });
}

/** Whether anything in a folder is hidden where it is, or would be if the folder were at `movedTo`. */
async function holdsHidden(scope: Scope, folder: string, movedTo = folder): Promise<boolean> {
  if (!scope.hides) return false;
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const [here, there] = [join(folder, entry.name), join(movedTo, entry.name)];
    if (scope.isHidden(here) || scope.isHidden(there)) return true;
    if (entry.isDirectory() && (await holdsHidden(scope, here, there))) return true;
  }
  return false;
}
