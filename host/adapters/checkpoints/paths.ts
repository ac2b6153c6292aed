import { lstatSync, type Stats } from "node:fs";
import type { Env } from "../../../config/types.ts";
import { toByteString } from "../../base/byte-string.ts";
import { attempt } from "../../base/errors.ts";
import type { Spawn } from "../../core/system.ts";

/** Where one session's checkpoints are kept. File names need not be UTF-8, so paths in them are byte strings. */
export interface CheckpointRepo {
  /** Its real path. */
  workspace: string;
  /** Holds the ledger and the contents that it names. */
  folder: string;
  /** Paths from the workspace that are maitre's own, as byte strings. */
  outside: ReadonlySet<string>;
  /** Paths at which a sandbox puts an empty folder while the file is missing, as byte strings. */
  guarded: ReadonlySet<string>;
  env: Env;
  spawn: Spawn;
}

export const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** A byte string from the workspace, as a path that `fs` takes. */
export function locate({ workspace }: CheckpointRepo, path: string): Buffer {
  return Buffer.from(`${toByteString(workspace)}/${path}`, "latin1");
}

/** The folders above a path, outermost first. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function statsOf(repo: CheckpointRepo, path: string): Stats | undefined {
  return attempt(() => lstatSync(locate(repo, path), { throwIfNoEntry: false }));
}

/** Whether a path is one of these, or lies in one of those that end with a slash. */
export function isAmong(paths: ReadonlySet<string>, path: string): boolean {
  return paths.has(path) || foldersAbove(path).some((folder) => paths.has(`${folder}/`));
}
