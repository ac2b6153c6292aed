import type { Config } from "../../config/types.ts";
import type { Spawn } from "../core/system.ts";
import type { Surroundings } from "../gate/rules/surroundings.ts";
import { gitOutput } from "./git-state.ts";

const GIT_TIMEOUT_MS = 5000;

/** Nothing is loaded or run until a call needs it. */
export function createSurroundings(config: Config, spawn: Spawn): Surroundings {
  return {
    whyNoSandbox: async (shell) => (await import("../adapters/mcp/sandbox/auto.ts")).whyNoSandbox(spawn, shell, config),
    hiddenTest: async (only) => (await import("../adapters/mcp/sandbox/hidden.ts")).hiddenTest(config, only),
    gitControls: async () =>
      (await import("../adapters/mcp/sandbox/git.ts")).findGitControls([config.workspace], config.env.HOME),
    async filesInDiff(cwd, words) {
      const args = ["diff", "--name-only", "-z", "--no-renames", "--no-relative", ...words];
      return (await gitOutput(args, { spawn, config, cwd, ms: GIT_TIMEOUT_MS }))?.split("\0").slice(0, -1);
    },
  };
}
