import { formatRule } from "../../../config/edit/rule-text.ts";
import type { Config, Location, Rule } from "../../../config/types.ts";
import type { Verdict } from "../../core/policy.ts";
import type { Grant } from "../../core/question.ts";
import type { Tool } from "../../core/tool.ts";
import { allowedInstead, allowedUnasked } from "./allowed-alternatives.ts";
import { kindOf, type Match } from "./kinds/reading.ts";
import { covering, hits } from "./match.ts";
import { touchesOwnFiles } from "./own-files.ts";
import type { RuleInput } from "./rule-input.ts";
import { builtinOf, type Decision, type ToolPolicy } from "./tool-policy.ts";

/** `grants` are the rules that the user approved for this session, and that bear on this tool. */
export async function verdictOn(
  call: RuleInput,
  policy: ToolPolicy,
  grants: Grant[],
  config: Config,
): Promise<Verdict> {
  const [denies, asks] = await Promise.all([groupByMatch(policy.deny, call), groupByMatch(policy.ask, call)]);
  if (denies.yes[0]) {
    const denial = cite("deny", denies.yes[0]);
    const instead = allowedInstead(call, policy, "Otherwise allowed");
    return { ...denial, reason: `The rule \`${denial.rule}\` refuses this call. ${instead}` };
  }

  const [askRule] = asks.yes;
  const plain = askRule ? byAsk(askRule) : await byAllowOrDefault(call, policy);
  if (plain.verdict === "deny") return plain;

  const own = await touchesOwnFiles(call, policy, config.ownFiles);
  if (own) return { verdict: "ask", rule: "maitre's own files", reason: own, always: false };
  if (denies.maybe[0]) return byDoubt("deny", denies.maybe[0], call);
  if (asks.maybe[0]) return byDoubt("ask", asks.maybe[0], call);
  if (plain.verdict === "allow") return plain;

  // Where an `ask` rule matched, the `allow` list has no say, and nor has a granted prefix.
  const lifting = grants.filter(({ isPrefix }) => !(askRule && isPrefix)).map(({ rule }) => rule);
  const allowed = askRule ? lifting : [...lifting, ...policy.allow];
  const granted = lifting.length > 0 && (await covering(allowed, call));
  if (granted) {
    const rule = `session: ${granted.map(formatRule).join(", ")}`;
    return { verdict: "allow", rule, reason: "The user approved such calls for this session." };
  }
  const grant = await (await import("./grant.ts")).grantFor(call, policy, asks.yes);
  const prefix = askRule ? undefined : await prefixFor(call, policy, allowed, grant);
  return { ...plain, instead: allowedUnasked(call, policy), grant, always: grant !== undefined && !askRule, prefix };
}

async function prefixFor(
  call: RuleInput,
  policy: ToolPolicy,
  allowed: Rule[],
  exact?: Grant,
): Promise<Grant | undefined> {
  if (!policy.server || !isShellRun(call.tool, policy)) return undefined;
  const rule = await (await import("./shell/prefix.ts")).prefixRule(call, allowed, exact?.rule);
  return rule && { server: policy.server.name, rule, isPrefix: true };
}

export function isShellRun(tool: Tool, { server }: ToolPolicy): boolean {
  return builtinOf(server) === "shell" && tool.origin?.name === "run";
}

async function groupByMatch(rules: Rule[], call: RuleInput): Promise<Record<Match, Rule[]>> {
  const sorted: Record<Match, Rule[]> = { yes: [], maybe: [], no: [] };
  for (const rule of rules) sorted[await hits(rule, call)].push(rule);
  return sorted;
}

function cite(verdict: Decision, rule: Rule): Omit<Verdict, "reason"> {
  return { verdict, rule: `${verdict}: ${formatRule(rule)}`, ...located(rule.at) };
}

function located(at: Location | undefined): Pick<Verdict, "file" | "line"> {
  return at ? { file: at.file, line: at.line } : {};
}

function byAsk(rule: Rule): Verdict {
  const cited = cite("ask", rule);
  return { ...cited, reason: `The rule \`${cited.rule}\` matches this call.` };
}

async function byAllowOrDefault(call: RuleInput, policy: ToolPolicy): Promise<Verdict> {
  const rules = await covering(policy.allow, call);
  if (!rules) return byDefault(call, policy);
  const rule = `allow: ${rules.map(formatRule).join(", ")}`;
  return { verdict: "allow", rule, ...located(rules[0]?.at), reason: `\`${rule}\` covers this call.` };
}

async function byDoubt(list: Decision, rule: Rule, call: RuleInput): Promise<Verdict> {
  const cited = cite(list, rule);
  const cause = (await doubtIn([rule], call)) ?? "What this call would do is known only once it runs.";
  return { ...cited, verdict: "ask", reason: `${cause} So the rule \`${cited.rule}\` may apply.`, always: false };
}

async function byDefault(call: RuleInput, policy: ToolPolicy): Promise<Verdict> {
  const { name, readOnly, savesFile, origin } = call.tool;
  const write = savesFile ? "it names a file to save" : "the tool is not marked read-only";
  const risk = readOnly ? "a URL can carry data out" : write;
  const auto = policy.fallback === "ask" ? risk : "the tool is marked read-only";
  const ground = policy.default === "auto" ? auto : `the default is to ${policy.fallback}`;
  // The approval prompt names the tool itself, so the reason does not.
  const why =
    policy.fallback === "deny"
      ? `No rule covers this call to ${name}. ${allowedInstead(call, policy, "Allowed")}`
      : `No rule covers this call, and ${ground}.`;
  const implied = policy.default === "deny" && !policy.server?.rules.default;
  const sentences = [await doubtIn(policy.allow, call), why];
  return {
    verdict: policy.fallback,
    rule: `default: ${policy.default}${implied ? ` (${origin?.server} has an allow list)` : ""}`,
    ...located(policy.server?.rules.at),
    reason: sentences.filter(Boolean).join(" "),
  };
}

async function doubtIn(rules: Rule[], call: RuleInput): Promise<string | undefined> {
  for (const condition of rules.flatMap((rule) => rule.conditions)) {
    const doubt = (await call.read(condition.argument, kindOf(condition)))?.doubt;
    if (doubt) return `"${condition.argument}" cannot be judged: ${doubt}.`;
  }
  return undefined;
}
