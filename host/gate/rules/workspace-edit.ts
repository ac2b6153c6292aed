import { lstatSync, readdirSync } from "node:fs";
import { attempt } from "../../base/errors.ts";
import { isWithin, pathWithin, realPath } from "../../base/paths.ts";
import { MEGABYTE } from "../../base/units.ts";
import { entryOf, MAX_PATH, reachOf } from "./path-resolution.ts";
import type { RuleInput } from "./rule-input.ts";
import type { Surroundings } from "./surroundings.ts";

/** The largest file that a checkpoint stores. */
const MAX_STORED_BYTES = 20 * MEGABYTE;

/** Whether a change by the bundled filesystem stays in the workspace, and off all that tells git what to run. */
export async function isWorkspaceEdit(call: RuleInput, surroundings: Surroundings): Promise<boolean> {
  const { args, place } = call;
  const given = [args.path, args.source, args.destination].filter((path) => path !== undefined);
  const isPath = (path: unknown): path is string => typeof path === "string" && path.length <= MAX_PATH;
  if (given.length === 0 || !given.every(isPath)) return false;
  return given.flatMap((spelling) => reachOf(spelling, place)).every(await workspaceTest(call, surroundings, true));
}

/**
 * A test for the real paths in the workspace that tell git nothing of what to run. With `whole`, a path stands for all
 * that it holds, so the workspace itself fails.
 */
export async function workspaceTest(
  { place }: RuleInput,
  surroundings: Surroundings,
  whole: boolean,
): Promise<(path: string) => boolean> {
  const workspace = realPath(place.workspace);
  const controls = await surroundings.gitControls();
  return (path) => {
    const way = pathWithin(workspace, path);
    if (way === undefined || (whole && way === "") || /(^|\/)\.git(\/|$)/i.test(way)) return false;
    return !controls.some((control) => isWithin(control, path) || (whole && isWithin(path, control)));
  };
}

/** Whether an undo might not bring back what it replaces: a large file, or a folder's ignored files and repositories. */
export function mayOutdoUndo({ args, place }: RuleInput): boolean {
  if (typeof args.path !== "string") return false;
  const entry = entryOf(args.path, place);
  if (attempt(() => lstatSync(entry))?.isDirectory()) return attempt(() => readdirSync(entry))?.length !== 0;
  return (attempt(() => lstatSync(realPath(entry)))?.size ?? 0) > MAX_STORED_BYTES;
}
