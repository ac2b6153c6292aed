import { isAbsolute, join, relative } from "node:path";
import type { Config } from "../../../../config/types.ts";

/**
 * What a typed path may mean from the workspace, the likeliest first. Completion and tools name files from the
 * workspace, but a user who started in a subfolder also names them from there.
 */
export function meaningsOf(path: string, { workspace, startedIn }: Pick<Config, "workspace" | "startedIn">): string[] {
  if (!startedIn || !path || isAbsolute(path)) return [path];
  const near = join(relative(workspace, startedIn), path);
  return /^\.\.?([\\/]|$)/.test(path) ? [near, path] : [path, near];
}
