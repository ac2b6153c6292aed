import { repositoryRoot } from "../../config/find.ts";
import type { Config } from "../../config/types.ts";
import { collectOutput } from "../base/child-output.ts";
import { oneLine } from "../base/clip.ts";
import { count } from "../base/units.ts";
import type { Spawn } from "../core/system.ts";
import type { Runtime } from "./runtime.ts";

const TIMEOUT_MS = 2000;
/** Looking runs no program of the repository's, and takes no lock from the user's own git. */
const CAUTION = ["--no-optional-locks", "-c", "core.fsmonitor=false"];

/** The branch, and how much is uncommitted. It names no file, since some are hidden from the model. */
export async function describeGit({ config, system }: Runtime): Promise<string | undefined> {
  const { servers, workspace } = config;
  const worksOnFiles = servers.some(
    ({ transport }) => "builtin" in transport && /filesystem|shell/.test(transport.builtin),
  );
  if (!worksOnFiles || !repositoryRoot(workspace)) return undefined;
  const git = (args: string[]) => gitOutput(args, { spawn: system.spawn, config, cwd: workspace, ms: TIMEOUT_MS });
  const [branch, filtered] = await Promise.all([
    git(["branch", "--show-current"]),
    git(["ls-files", "--", ":/", ":(top,exclude,attr:!filter)"]),
  ]);
  if (branch === undefined) return undefined;
  const place = branch.trim() ? `on the branch ${oneLine(branch, 200)}` : "on no branch";
  // To compare a file that has a filter, git would run that filter's program.
  const mayCompare = filtered === "";
  const status = mayCompare ? await git(["status", "--porcelain", "--ignore-submodules"]) : undefined;
  if (status === undefined) return place;
  const lines = status.split("\n").filter(Boolean);
  const untracked = lines.filter((line) => line.startsWith("??")).length;
  const changes = `${count(lines.length - untracked, "changed file")} and ${untracked} untracked`;
  return `${place}, with ${lines.length > 0 ? changes : "nothing uncommitted"}`;
}

/** What git prints, unless it is missing, fails or takes over `ms`. */
export async function gitOutput(
  args: string[],
  { spawn, config, cwd, ms }: { spawn: Spawn; config: Config; cwd: string; ms: number },
): Promise<string | undefined> {
  const { PATH, HOME, XDG_CONFIG_HOME } = config.userEnv;
  const git = spawn("git", [...CAUTION, ...args], { cwd, env: { PATH, HOME, XDG_CONFIG_HOME } });
  const result = await collectOutput(git, ms).catch(() => undefined);
  return result?.code === 0 ? result.output : undefined;
}
