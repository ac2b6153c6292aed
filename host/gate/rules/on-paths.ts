import type { Verdict } from "../../core/policy.ts";
import type { Grant } from "../../core/question.ts";
import { isWorkspaceGrant } from "./grant-kind.ts";
import { refusalOfHidden, verdictOnHidden } from "./hidden-paths.ts";
import { asksByDefault } from "./modes.ts";
import type { RuleInput } from "./rule-input.ts";
import type { Surroundings } from "./surroundings.ts";
import { builtinOf, type ToolPolicy } from "./tool-policy.ts";
import { verdictInWorkspace } from "./workspace-grant.ts";

/** The rules' verdict on a call that names local paths, as hidden files and the grants for the workspace change it. */
export async function verdictOnPaths(
  byRules: Verdict,
  { call, policy, grants }: { call: RuleInput; policy: ToolPolicy; grants: Grant[] },
  surroundings: Surroundings,
): Promise<Verdict> {
  const { server } = policy;
  if (server && builtinOf(server)) return (await refusalOfHidden(call, server, surroundings)) ?? byRules;
  const verdict = asksByDefault(byRules)
    ? await verdictInWorkspace(byRules, { call, policy, grants: grants.filter(isWorkspaceGrant) }, surroundings)
    : byRules;
  if (verdict.verdict !== "allow") return verdict;
  const allowed = [...policy.allow, ...grants.filter((grant) => !isWorkspaceGrant(grant)).map(({ rule }) => rule)];
  return (await verdictOnHidden(call, allowed, surroundings)) ?? verdict;
}
