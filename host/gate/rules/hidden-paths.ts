import type { Rule } from "../../../config/types.ts";
import type { Verdict } from "../../core/policy.ts";
import { kindOf } from "./kinds/reading.ts";
import { covering } from "./match.ts";
import { MAX_PATH, reachOf } from "./path-resolution.ts";
import { pathsIn, type RuleInput } from "./rule-input.ts";
import type { Surroundings } from "./surroundings.ts";

/**
 * A `command` server knows nothing of what the bundled filesystem server hides. So its call on such a path asks,
 * unless it is allowed by a rule on paths, which shows that the user means this server to have them.
 */
export async function verdictOnHidden(
  call: RuleInput,
  allowed: Rule[],
  surroundings: Surroundings,
): Promise<Verdict | undefined> {
  const paths = pathsIn(call.args).filter((path) => path.length <= MAX_PATH && !path.includes("\0"));
  const isHidden = paths.length > 0 && (await surroundings.hiddenTest());
  const hidden = isHidden && paths.find((path) => reachOf(path, call.place).some((real) => isHidden(real)));
  if (!hidden) return undefined;
  const onPaths = allowed.filter(({ conditions }) => conditions.some((condition) => kindOf(condition) === "path"));
  if (await covering(onPaths, call)) return undefined;
  const reason = `${hidden} is hidden from the bundled filesystem server, and no rule gives this server that path.`;
  return { verdict: "ask", rule: "--hide", reason, always: false };
}
