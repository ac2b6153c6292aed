import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { ServerConfig } from "../../../config/types.ts";
import { toByteString } from "../../base/byte-string.ts";
import type { JsonObject } from "../../base/json.ts";
import { isWithin, pathWithin, realPath } from "../../base/paths.ts";
import { type CheckpointRepo, foldersAbove, statsOf } from "./paths.ts";

const WRITING_BUILTINS = ["filesystem", "shell", "memory"];

/** The one gap that is not known to hold anything, and so does not make an undo a failure. */
export const BACKGROUND_GAP = "anything that a background job may have changed after its call had returned";

/** What a call may change. */
export interface CallTargets {
  /** If absent, the call may change anything in the workspace. */
  paths?: string[];
  /** The file names that occur in its arguments. */
  names: string[];
  /** What it does that no undo takes back. */
  gaps: string[];
}

export function targetsOf(repo: CheckpointRepo, server: ServerConfig | undefined, args: JsonObject): CallTargets {
  const transport = server?.transport;
  if (transport?.type === "builtin" && transport.builtin === "filesystem") {
    const given = [args.path, args.source, args.destination].filter((path) => typeof path === "string");
    return targetsOfPaths(repo, transport.cwd, given);
  }
  if (transport?.type === "builtin" && !WRITING_BUILTINS.includes(transport.builtin))
    return { paths: [], names: [], gaps: [] };
  const words = Object.values(args).flatMap((value) => String(value).match(/[\p{L}\p{N}._-]+/gu) ?? []);
  const gaps = args.background === true ? [BACKGROUND_GAP] : [];
  return { names: [...new Set(words)].map(toByteString), gaps };
}

function targetsOfPaths(repo: CheckpointRepo, cwd: string, given: string[]): CallTargets {
  // A write follows a link, and a move or a delete takes the link itself.
  const ends = given.flatMap((path) => {
    const file = resolve(cwd, path);
    return [join(realPath(dirname(file)), basename(file)), realPath(file)];
  });
  const files = [...new Set(ends)];
  const paths = files.flatMap((file) => pathWithin(repo.workspace, file) ?? []).map(toByteString);
  const outside = files.filter((file) => !isWithin(repo.workspace, file));
  const gaps = outside.map((file) => `${file}, which is outside the workspace`);
  const names = ends.map((file) => toByteString(basename(file)));
  // The server has its own reading of "..", and of another Unicode spelling.
  const isPlain = given.every(
    (path) =>
      !path.split(/[\\/]/).includes("..") &&
      (path.normalize("NFC") === path.normalize("NFD") || existsSync(resolve(cwd, path))),
  );
  const areFiles = paths.every((path) => statsOf(repo, path)?.isFile() ?? true);
  if (!isPlain || !areFiles) return { names, gaps };
  return { paths: paths.flatMap((path) => [...foldersAbove(path), path]), names, gaps };
}
