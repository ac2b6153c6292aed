import type { Condition, Rule } from "../../../config/types.ts";
import type { Grant } from "../../core/question.ts";
import { type Call, circumstances } from "./call.ts";
import { escapeGlob } from "./glob.ts";
import { inferKind, type Kind, kindOf } from "./kinds/reading.ts";
import { covering } from "./match.ts";

/**
 * The narrowest useful rule that covers a call: its commands, its paths, its URLs' origins, or else just the tool.
 * What the user's own rules single out (`watched`) is pinned exactly, so that a grant does not cancel such a rule.
 */
export async function grantFor(call: Call, watched: Condition[]): Promise<Grant | undefined> {
  const { origin } = call.tool;
  if (!origin) return undefined;
  const kinds = new Map<string, Kind>();
  for (const argument of Object.keys(call.args)) {
    if (inferKind(argument) !== "text") kinds.set(argument, inferKind(argument));
  }
  for (const condition of watched) kinds.set(condition.argument, kindOf(condition));
  if ([...kinds.values()].includes("command")) {
    if (!watched.some(({ argument }) => argument === "cwd")) kinds.delete("cwd");
    for (const { argument, kind } of circumstances(call)) kinds.set(argument, kind);
  }

  const conditions: Condition[] = [];
  for (const [argument, kind] of kinds) {
    const reading = await call.read(argument, kind);
    if (!reading || (reading.items.length === 0 && kind !== "command")) continue;
    const isWatched = watched.some((condition) => condition.argument === argument);
    const patterns = isWatched ? reading.exact : (reading.useful ?? reading.exact);
    if (!patterns) return undefined;
    conditions.push({ argument, ...(kind !== inferKind(argument) && { kind }), patterns: [...new Set(patterns)] });
  }
  const rule: Rule = { tool: escapeGlob(origin.name), conditions };
  return (await covering([rule], call)) && { server: origin.server, rule };
}
