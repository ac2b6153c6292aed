import { lstatSync, type Stats } from "node:fs";
import { type Site, toBytes } from "./git.ts";

/** A byte string from the workspace, as a path that `fs` takes. */
export function locate({ workspace }: Site, path: string): Buffer {
  return Buffer.from(`${toBytes(workspace)}/${path}`, "latin1");
}

/** The folders above a path, outermost first. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function statsOf(site: Site, path: string): Stats | undefined {
  try {
    return lstatSync(locate(site, path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Whether a path is one of these, or lies in one of those that end with a slash. */
export function isAmong(paths: ReadonlySet<string>, path: string): boolean {
  return paths.has(path) || foldersAbove(path).some((folder) => paths.has(`${folder}/`));
}
