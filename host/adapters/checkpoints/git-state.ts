import { repositoryRoot } from "../../../config/find.ts";
import { runGit } from "./git.ts";
import type { CheckpointRepo } from "./paths.ts";

/** With more branches than this, a checkpoint does not list them. */
const MAX_TIPS = 200;

/** Where git stood, in byte strings. A part is absent if git cannot say. */
export interface GitState {
  /** It is "" on none. */
  branch?: string;
  /** The commit of HEAD and of each branch, by the ref's full name. */
  tips?: Record<string, string>;
}

/** A repository's config may name programs, to watch files or to fetch objects. None is let run. */
export async function askGit(repo: CheckpointRepo, args: string[], input?: string): Promise<string | undefined> {
  const env = { GIT_OPTIONAL_LOCKS: "0", GIT_ALLOW_PROTOCOL: "" };
  const result = await runGit(repo, ["-c", "core.fsmonitor=", ...args], { env, input }).catch(() => undefined);
  // `show-ref` exits with 1 before the first commit.
  return result && (result.code === 0 || result.code === 1) ? result.output : undefined;
}

export const linesOf = (output = "") => output.split("\n").slice(0, -1);

export async function gitStateOf(repo: CheckpointRepo): Promise<GitState> {
  if (!repositoryRoot(repo.workspace)) return {};
  const [branch, refs] = await Promise.all([
    askGit(repo, ["branch", "--show-current"]),
    askGit(repo, ["show-ref", "--head", "--heads"]),
  ]);
  const tips = linesOf(refs).map((line) => line.split(" ").reverse());
  const isListed = refs !== undefined && tips.length <= MAX_TIPS;
  return { branch: branch?.replace(/\n$/, ""), tips: isListed ? Object.fromEntries(tips) : undefined };
}
