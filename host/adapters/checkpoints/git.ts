import type { Env } from "../../../config/types.ts";
import { collectOutput } from "../../base/child-output.ts";
import { codeOf, UsageError } from "../../base/errors.ts";
import type { CheckpointRepo } from "./paths.ts";

const TIMEOUT_SECONDS = 20;

/** The workspace is past a limit, so trying again would only waste time. */
export class TooLarge extends UsageError {}

interface Invocation {
  cwd?: string;
  env: Env;
  input?: string;
}

export const splitNames = (output: string) => output.split("\0").slice(0, -1);

/**
 * Runs git with none of the user's variables but those given: a stray GIT_DIR would aim it at their repository.
 * Its input and output are byte strings.
 */
export async function runGit(repo: CheckpointRepo, args: string[], { cwd = repo.workspace, env, input }: Invocation) {
  const git = repo.spawn("git", args, { cwd, env: { PATH: repo.env.PATH, ...env } });
  git.child.stdin.on("error", () => {}).end(input ?? "", "latin1");
  const result = await collectOutput(git, TIMEOUT_SECONDS * 1000, "latin1").catch((error: unknown) => {
    throw codeOf(error) === "ENOENT" ? new UsageError("git is not installed") : error;
  });
  if (!result) throw new TooLarge(`git took over ${TIMEOUT_SECONDS}s`);
  return result;
}

export function outputOf({ code, output, complaint }: Awaited<ReturnType<typeof runGit>>): string {
  if (code !== 0) throw new UsageError(`git failed (${complaint})`);
  return output;
}
