import type { Grant } from "../core/question.ts";
import { isWorkspaceGrant } from "../gate/rules/grant-kind.ts";

/** What an approval's `prefix` allows, in a few words. */
export function describePrefix(prefix: Grant): string {
  return isWorkspaceGrant(prefix) ? `${prefix.rule.tool} anywhere in the workspace` : patternsOf(prefix).join(", ");
}

/** The patterns of an approval's `prefix`, whose first condition is on the command. */
function patternsOf({ rule }: Grant): string[] {
  return rule.conditions[0]?.patterns.map(String) ?? [];
}

/** Lets a person change each pattern. It gives nothing if they give up on one, or clear them all. */
export async function editPrefix(
  prefix: Grant,
  edit: (pattern: string) => Promise<string | undefined>,
): Promise<Grant | undefined> {
  const patterns: string[] = [];
  for (const pattern of patternsOf(prefix)) {
    const edited = await edit(pattern);
    if (edited === undefined) return undefined;
    if (edited) patterns.push(edited);
  }
  const conditions = prefix.rule.conditions.with(0, { argument: "command", patterns });
  return patterns.length > 0 ? { ...prefix, rule: { ...prefix.rule, conditions } } : undefined;
}
