import type { Config } from "../../config/types.ts";
import { collectOutput } from "../base/child-output.ts";
import type { Spawn } from "../core/system.ts";
import type { Surroundings } from "../gate/rules/surroundings.ts";

const GIT_TIMEOUT_MS = 5000;

/** Nothing is loaded or run until a call needs it. */
export function createSurroundings(config: Config, spawn: Spawn): Surroundings {
  return {
    whyNoSandbox: async (shell) => (await import("../adapters/mcp/sandbox/auto.ts")).whyNoSandbox(spawn, shell, config),
    hiddenTest: async (only) => (await import("../adapters/mcp/sandbox/hidden.ts")).hiddenTest(config, only),
    gitControls: async () =>
      (await import("../adapters/mcp/sandbox/git.ts")).findGitControls([config.workspace], config.env.HOME),
    async filesInDiff(cwd, words) {
      const { PATH, HOME, XDG_CONFIG_HOME } = config.userEnv;
      const args = ["diff", "--name-only", "-z", "--no-renames", "--no-relative", ...words];
      const git = spawn("git", args, { cwd, env: { PATH, HOME, XDG_CONFIG_HOME, GIT_OPTIONAL_LOCKS: "0" } });
      const result = await collectOutput(git, GIT_TIMEOUT_MS).catch(() => undefined);
      return result?.code === 0 ? result.output.split("\0").slice(0, -1) : undefined;
    },
  };
}
