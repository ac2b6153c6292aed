import type { Config } from "../../../config/types.ts";
import type { Rules } from "../../core/policy.ts";
import type { Tool } from "../../core/tool.ts";
import { createNameMatcher, outlookOf, policyFor } from "./policy.ts";

export function createRules(config: Config, options: { readOnly: boolean }): Rules {
  const matchesName = createNameMatcher();
  function outlook(tool: Tool) {
    if (!tool.origin) return "allow";
    return options.readOnly && !tool.readOnly ? "deny" : outlookOf(policyFor(tool, config, matchesName));
  }
  return {
    outlook,
    async judge(tool) {
      const expected = outlook(tool);
      const verdict = expected === "depends" ? "ask" : expected;
      return { verdict, rule: verdict, reason: `The rules for ${tool.name} say "${verdict}".` };
    },
    warnings: () => [],
  };
}
