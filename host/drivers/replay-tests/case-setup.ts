import { findModelKeys, withoutModelKeys } from "../../../config/secrets.ts";
import type { Config } from "../../../config/types.ts";
import { createSystem } from "../../adapters/system/index.ts";
import { clip } from "../../base/clip.ts";
import { messageOf } from "../../base/errors.ts";
import { runCommand } from "../../gate/hooks/process.ts";

const TIMEOUT_MS = 10 * 60_000;
const MAX_SHOWN = 2000;

/** Runs a case's `setup` in its workspace, and says why if it fails. `project` is the user's own workspace. */
export async function runSetup(
  run: string,
  config: Config,
  project: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const cwd = config.workspace;
  // In a git hook these name the user's own repository, which `git init` and `git commit` would then change.
  const own = Object.entries(withoutModelKeys(config.env, findModelKeys(config))).filter(
    ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY)$/.test(name),
  );
  const env = { ...Object.fromEntries(own), MAITRE_WORKSPACE: cwd, MAITRE_PROJECT: project };
  const { spawn, close } = createSystem(config.env);
  try {
    const advice = "Do the slow part once, and copy what it makes";
    const exit = await runCommand({ run, timeout: TIMEOUT_MS }, { spawn, cwd, env, input: "", advice, signal });
    if (exit.code === 0) return undefined;
    return `The case's setup ended with ${exit.code}.\n${clip(exit.stdout + exit.stderr, MAX_SHOWN)}`.trim();
  } catch (error) {
    return `The case's setup failed: ${messageOf(error)}.`;
  } finally {
    await close();
  }
}
