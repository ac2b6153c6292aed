import type { Condition, Rule } from "../../../config/types.ts";
import type { Grant } from "../../core/question.ts";
import { escapeGlob } from "./glob.ts";
import { inferKind, type Kind, kindOf } from "./kinds/reading.ts";
import { covering } from "./match.ts";
import { findContextArguments, isContextArgument, propertiesOf, type RuleInput } from "./rule-input.ts";
import type { ToolPolicy } from "./tool-policy.ts";

/**
 * The narrowest useful rule that covers a call: its commands, statements, paths and URLs' origins, and the value of
 * each argument that the tool's rules name. `asked` are the `ask` rules that matched, which a grant must not cancel.
 */
export async function grantFor(call: RuleInput, policy: ToolPolicy, asked: Rule[]): Promise<Grant | undefined> {
  const { origin } = call.tool;
  if (!origin) return undefined;
  const named = conditionsOf([...policy.deny, ...policy.ask, ...policy.allow, ...asked]);
  const watched = [...conditionsOf(policy.allow).filter(({ kind }) => kind), ...conditionsOf(asked)];
  const kinds = new Map<string, Kind>();
  for (const argument of Object.keys(call.args)) {
    if (inferKind(argument) !== "text") kinds.set(argument, inferKind(argument));
  }
  for (const condition of named) kinds.set(condition.argument, kindOf(condition));
  const runsCommand = [...kinds].some(([argument, kind]) => kind === "command" && Object.hasOwn(call.args, argument));
  if (runsCommand) {
    if (!watched.some(({ argument }) => argument === "cwd")) kinds.delete("cwd");
    for (const { argument, kind } of findContextArguments(call)) kinds.set(argument, kind);
  }

  const conditions: Condition[] = [];
  for (const [argument, kind] of kinds) {
    const reading = await call.read(argument, kind);
    if (!reading || (reading.items.length === 0 && kind !== "command")) {
      if (wouldOpen(argument, call, policy) && !(runsCommand && isContextArgument(argument))) return undefined;
      continue;
    }
    const isWatched = watched.some((condition) => condition.argument === argument);
    const patterns = isWatched ? reading.exact : (reading.useful ?? reading.exact);
    if (!patterns) return undefined;
    conditions.push({ argument, ...(kind !== inferKind(argument) && { kind }), patterns: [...new Set(patterns)] });
  }
  const rule: Rule = { tool: escapeGlob(origin.name), conditions };
  return (await covering([rule], call)) && { server: origin.server, rule };
}

function conditionsOf(rules: Rule[]): Condition[] {
  return rules.flatMap((rule) => rule.conditions);
}

/** A rule cannot require an argument to be absent, so a grant that omits one would allow any value for it. */
function wouldOpen(argument: string, { tool, args }: RuleInput, policy: ToolPolicy): boolean {
  const exists = Object.hasOwn({ ...propertiesOf(tool), ...args }, argument);
  return exists && conditionsOf(policy.allow).some((condition) => condition.argument === argument);
}
