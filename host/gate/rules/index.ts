import type { Config } from "../../../config/types.ts";
import type { Mode } from "../../core/mode.ts";
import type { Rules, Verdict } from "../../core/policy.ts";
import { sortTexts } from "../flow/destinations.ts";
import { labelsOf, labelWarnings } from "../flow/labels.ts";
import { isWorkspaceGrant } from "./grant-kind.ts";
import { isShellRun, verdictOn } from "./judge.ts";
import { onlyLooks, verdictInMode } from "./modes.ts";
import { pathBaseOf } from "./path-resolution.ts";
import { type LookingFinder, pathsIn, type RuleInput, readCall } from "./rule-input.ts";
import type { Surroundings } from "./surroundings.ts";
import { createNameMatcher, policyFor, toolVerdictOf } from "./tool-policy.ts";
import { hookWarnings, ruleWarnings } from "./warnings.ts";

interface RuleOptions {
  readOnly: boolean;
  /** The mode is asked for at each call. It never changes which tools are shown, which would cost the prompt cache. */
  modes?: { current(): Mode; surroundings: Surroundings };
}

export function createRules(config: Config, options: RuleOptions): Rules {
  const matchesName = createNameMatcher();
  return {
    async judge(tool, args, grants = [], flow) {
      const { origin, name } = tool;
      if (!origin) {
        const reason = `${name} is maitre's own, and needs no approval: the calls made through it are judged.`;
        return {
          verdict: "allow",
          rule: "maitre's own tool",
          reason,
          labels: flow && labelsOf(tool, undefined, matchesName),
        };
      }
      if (options.readOnly && !tool.readOnly) {
        const reason = tool.savesFile
          ? `This run is read-only, and this call names a file to save. Call ${name} without one.`
          : `This run is read-only, and ${name} is not marked read-only. Use tools that only read.`;
        return { verdict: "deny", rule: "--read-only", reason };
      }
      const policy = policyFor(tool, config, matchesName);
      const bearing = grants.filter(({ server, rule }) => server === origin.server && matchesName(rule.tool, tool));
      // A grant for the whole workspace lifts only a server's default, so no guard is shown it.
      const granted = bearing.filter((grant) => !isWorkspaceGrant(grant));
      let withLooking: RuleInput | undefined;
      function read(findLooking?: LookingFinder): RuleInput {
        const call = readCall(tool, args, pathBaseOf(policy.server, config), findLooking);
        if (findLooking) withLooking = call;
        return call;
      }
      const { modes } = options;
      async function judge(call: RuleInput): Promise<Verdict> {
        const verdict = await verdictOn(call, policy, granted, config);
        if (verdict.verdict === "deny" || !modes || call.place.remote || pathsIn(call.args).length === 0)
          return verdict;
        const { verdictOnPaths } = await import("./on-paths.ts");
        return verdictOnPaths(verdict, { call, policy, grants: bearing }, modes.surroundings);
      }
      const verdict = await (modes
        ? verdictInMode(modes.current(), { tool, policy, surroundings: modes.surroundings, read, judge })
        : judge(read()));
      if (!flow) return verdict;

      const call = withLooking ?? read();
      const texts = sortTexts(tool, args);
      const isOffline = verdict.sandboxed ?? (isShellRun(tool, policy) && (await onlyLooks(call)));
      const labels = labelsOf(tool, policy.server, matchesName, { ...texts, isOffline });
      if (!labels.includes("sends")) return { ...verdict, labels };
      const input = { call, texts, policy, grants: granted, flow, setting: config.flow };
      const { verdictOnFlow } = await import("../flow/judge.ts");
      return { ...(await verdictOnFlow(verdict, input)), labels };
    },

    labelsOf: (tool) =>
      labelsOf(
        tool,
        config.servers.find(({ name }) => name === tool.origin?.server),
        matchesName,
      ),

    toolVerdict(tool) {
      if (!tool.origin) return "allow";
      return options.readOnly && !tool.readOnly ? "deny" : toolVerdictOf(policyFor(tool, config, matchesName));
    },

    warnings(tools) {
      const all = [...tools];
      return [ruleWarnings, labelWarnings, hookWarnings].flatMap((find) => find(all, config, matchesName));
    },
  };
}
