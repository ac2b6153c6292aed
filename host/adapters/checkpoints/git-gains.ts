import { splitNames } from "./git.ts";
import { askGit, type GitState, linesOf } from "./git-state.ts";
import type { CheckpointRepo } from "./paths.ts";
import type { Step } from "./plan.ts";

export const MAX_COMMITS = 10;

/** What git has gained since, which no undo takes back. */
export interface GitGains {
  /** Each one's short id and subject, newest first. One more than `MAX_COMMITS` stands for the rest. */
  commits: string[];
  branches: string[];
  staged: string[];
}

/** Of what is staged, only the files of `steps` count, and only if git will then hold another content than they do. */
export async function gitGains(repo: CheckpointRepo, then: GitState, now: GitState, steps?: Step[]): Promise<GitGains> {
  if (now.branch === undefined) return { commits: [], branches: [], staged: [] };
  const [old, tips] = [then.tips ?? {}, (then.tips && now.tips) ?? {}];
  const range = [...Object.values(tips), ...Object.values(old).map((commit) => `^${commit}`)];
  const [commits, index] = await Promise.all([
    askGit(
      repo,
      ["rev-list", "--oneline", `-${MAX_COMMITS + 1}`, "--ignore-missing", "--stdin"],
      `${range.join("\n")}\n`,
    ),
    askGit(repo, ["diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--relative"]),
  ]);
  const targets = steps && new Map(steps.map(({ path, target }) => [path, target?.blob ?? "0".repeat(40)]));
  const staged = splitNames(index ?? "").filter(
    (path, at, all) =>
      at % 2 === 1 && (!targets || (targets.has(path) && targets.get(path) !== all[at - 1]?.split(" ")[3])),
  );
  const branches = Object.keys(tips).filter((ref) => ref !== "HEAD" && !(ref in old));
  return { commits: linesOf(commits), branches: branches.map((ref) => ref.slice("refs/heads/".length)), staged };
}
