import { formatRule } from "../../../config/edit/rule-text.ts";
import type { Verdict } from "../../core/policy.ts";
import type { Grant } from "../../core/question.ts";
import { WORKSPACE_GRANT } from "./grant-kind.ts";
import { inferKind, kindOf } from "./kinds/reading.ts";
import { covering } from "./match.ts";
import { mentionsIn } from "./own-files.ts";
import { reachOf } from "./path-resolution.ts";
import type { RuleInput } from "./rule-input.ts";
import type { Surroundings } from "./surroundings.ts";
import type { ToolPolicy } from "./tool-policy.ts";
import { workspaceTest } from "./workspace-edit.ts";

/**
 * For a call to a `command` server that asks only by default. One of the session's `grants` for the whole workspace lets
 * it run, and otherwise such a grant is offered.
 */
export async function verdictInWorkspace(
  asked: Verdict,
  { call, policy, grants }: { call: RuleInput; policy: ToolPolicy; grants: Grant[] },
  surroundings: Surroundings,
): Promise<Verdict> {
  const offer = asked.grant && widen(asked.grant);
  if ((!offer && grants.length === 0) || !(await staysInside(call, policy, surroundings))) return asked;
  const rules = await covering(
    grants.map(({ rule }) => rule),
    call,
  );
  if (!rules) return offer && (await covering([offer.rule], call)) ? { ...asked, prefix: offer } : asked;
  const reason = "The user approved this tool within the workspace for this session.";
  return { verdict: "allow", rule: `${WORKSPACE_GRANT}${rules.map(formatRule).join(", ")}`, reason };
}

/** The grant with any path of the workspace in place of its own. One that names only the workspace is wide enough. */
function widen({ server, rule }: Grant): Grant | undefined {
  const onPaths = rule.conditions.filter((condition) => kindOf(condition) === "path");
  if (onPaths.every(({ patterns }) => patterns.every((pattern) => pattern === "."))) return undefined;
  if (rule.conditions.some((condition) => kindOf(condition) === "command")) return undefined;
  const conditions = rule.conditions.map((each) => (onPaths.includes(each) ? { ...each, patterns: ["**"] } : each));
  return { server, rule: { ...rule, conditions }, isPrefix: true };
}

/** It looks at all of the call's paths, since a later call may have arguments that the granted one left out. */
async function staysInside(call: RuleInput, policy: ToolPolicy, surroundings: Surroundings): Promise<boolean> {
  if (Object.keys(call.args).some((name) => inferKind(name) === "command")) return false;
  const isInside = await workspaceTest(call, surroundings, call.removes);
  for await (const { spelling } of mentionsIn(call, policy)) {
    if (spelling.includes("\0") || !reachOf(spelling, call.place).every(isInside)) return false;
  }
  return true;
}
