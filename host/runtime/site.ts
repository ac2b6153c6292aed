import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { isPostgresUrl } from "../../config/paths.ts";
import type { Config } from "../../config/types.ts";
import { attempt } from "../base/errors.ts";
import type { State } from "../core/state.ts";

type Place = Pick<Config, "state" | "workspace">;

/** Tells a workspace from any other folder that has its path. Only a database is shared by machines, so only it needs that. */
export function siteOf({ state, workspace }: Place): string | undefined {
  const folder = isPostgresUrl(state) ? attempt(() => statSync(workspace, { bigint: true })) : undefined;
  const marks = folder && [hostname(), homedir(), workspace, folder.ino, folder.birthtimeNs];
  return marks && createHash("sha256").update(marks.join("\0")).digest("hex").slice(0, 16);
}

/** Whether this is the very folder that the session last ran in. */
export function isOwnSite(place: Place, { run }: State): boolean {
  if (!isPostgresUrl(place.state)) return existsSync(place.workspace);
  return run.site !== undefined && run.site === siteOf(place);
}
