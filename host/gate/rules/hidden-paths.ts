import type { Rule, ServerConfig } from "../../../config/types.ts";
import type { Verdict } from "../../core/policy.ts";
import { kindOf } from "./kinds/reading.ts";
import { covering } from "./match.ts";
import { entryOf, MAX_PATH, reachOf } from "./path-resolution.ts";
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
  const paths = usablePaths(call);
  const isHidden = paths.length > 0 && (await surroundings.hiddenTest());
  const hidden = isHidden && paths.find((path) => reachOf(path, call.place).some((real) => isHidden(real)));
  if (!hidden) return undefined;
  const onPaths = allowed.filter(({ conditions }) => conditions.some((condition) => kindOf(condition) === "path"));
  if (await covering(onPaths, call)) return undefined;
  const reason = `${hidden} is hidden from the bundled filesystem server, and no rule gives this server that path.`;
  return { verdict: "ask", rule: "--hide", reason, always: false };
}

/** The bundled filesystem server would refuse a hidden path itself. Refused here, it is logged as the refusal that it is. */
export async function refusalOfHidden(
  call: RuleInput,
  server: ServerConfig,
  surroundings: Surroundings,
): Promise<Verdict | undefined> {
  const { transport } = server;
  if (transport.type !== "builtin" || !transport.args.some((arg) => arg.startsWith("--hide"))) return undefined;
  const isHidden = await surroundings.hiddenTest(server);
  // A link to a hidden file may itself be moved or deleted.
  const reach = (path: string) => (call.removes ? [entryOf(path, call.place)] : reachOf(path, call.place));
  const hidden = isHidden && usablePaths(call).find((path) => reach(path).some(isHidden));
  if (!hidden) return undefined;
  return { verdict: "deny", rule: "--hide", reason: `${hidden} is hidden by the user (--hide). Do without it.` };
}

function usablePaths({ args }: RuleInput): string[] {
  return pathsIn(args).filter((path) => path.length <= MAX_PATH && !path.includes("\0"));
}
