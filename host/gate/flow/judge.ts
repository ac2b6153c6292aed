import type { Condition, Config, Rule } from "../../../config/types.ts";
import { oneLine } from "../../base/clip.ts";
import { holdsBoth, type Sources } from "../../core/flow.ts";
import { linkKey } from "../../core/links.ts";
import type { FlowView, Verdict } from "../../core/policy.ts";
import type { Grant } from "../../core/question.ts";
import { grantFor } from "../rules/grant.ts";
import { isWorkspaceGrant, WORKSPACE_GRANT } from "../rules/grant-kind.ts";
import { inferKind, kindOf, splitExceptions } from "../rules/kinds/reading.ts";
import { covering } from "../rules/match.ts";
import type { RuleInput } from "../rules/rule-input.ts";
import { builtinOf, type ToolPolicy } from "../rules/tool-policy.ts";
import { type CallTexts, hostOf, isAddress, isCommandWithoutUrl, type Text } from "./destinations.ts";

const KNOWN_URLS =
  "This does not apply to a URL that the user gave or that a result showed, taken exactly as it stands.";

/** A call that sends, and what bears on it. */
interface FlowInput {
  call: RuleInput;
  texts: CallTexts;
  policy: ToolPolicy;
  grants: Grant[];
  flow: FlowView;
  setting: Config["flow"];
}

/** The verdict on a call that sends, given what the session has read. It never lifts a refusal or a question. */
export async function verdictOnFlow(verdict: Verdict, input: FlowInput): Promise<Verdict> {
  const { call, texts, policy, grants, flow, setting = "auto" } = input;
  const { sources } = flow;
  if (setting === "off" || verdict.verdict === "deny" || !holdsBoth(sources)) return verdict;
  const isAutomatic =
    verdict.rule === "default: auto" || ["mode: ", WORKSPACE_GRANT].some((start) => verdict.rule.startsWith(start));
  if (verdict.verdict === "allow" && setting === "auto" && !isAutomatic) return verdict;
  const { urls, free } = texts;
  // One local command after another is everyday work. It is asked about anyway, and a warning would go unread.
  const isRoutine = sources.untrusted === undefined && urls.length === 0 && isCommandWithoutUrl(call.args);
  if (verdict.verdict === "ask" && setting === "auto" && isRoutine) return verdict;
  if (urls.length > 0 && free.length === 0 && urls.every(({ value }) => flow.knows(linkKey(value)))) return verdict;

  const addresses = free.filter(({ name }) => isAddress(name) || inferKind(name) === "command");
  const destinations = [...urls, ...addresses];
  const naming = (rule: Rule) => namesAll(rule, destinations);
  const rules = [...policy.allow, ...grants.map(({ rule }) => rule)].filter(naming);
  if (await covering(rules, call)) return verdict;

  const reason = explainFlow(sources, destinations, call, policy);
  if (verdict.verdict === "ask") {
    const { unaskedIn: _, ...asked } = verdict;
    if (asked.prefix && isWorkspaceGrant(asked.prefix)) asked.prefix = undefined;
    // Under `strict`, a rule that leaves the destination open would not let the next such call run.
    const isUseless = setting === "strict" && !(verdict.grant && naming(verdict.grant.rule));
    const offers = isUseless && { grant: undefined, prefix: undefined, always: false };
    return { ...asked, ...offers, reason: `${reason} ${verdict.reason}` };
  }
  const offer = await grantFor(call, policy, []);
  const grant = offer && naming(offer.rule) ? offer : undefined;
  const instead = urls.length > 0 && free.length === 0 ? KNOWN_URLS : undefined;
  const { sandboxed } = verdict;
  return { verdict: "ask", rule: `flow: ${setting}`, reason, instead, grant, always: grant !== undefined, sandboxed };
}

function namesAll({ conditions }: Rule, destinations: Text[]): boolean {
  const isNamed = ({ argument }: Text) => conditions.some((each) => each.argument === argument && isNarrow(each));
  return destinations.length > 0 && destinations.every(isNamed);
}

/** Whether each pattern names a place. A command does only if it is exact, and has a URL. */
function isNarrow(condition: Condition): boolean {
  const kind = kindOf(condition);
  return splitExceptions(condition).patterns.every((written) => {
    const pattern = String(written);
    if (kind === "command") return pattern.includes("://") && !/(?<!\\)[*?]/.test(pattern);
    const place =
      kind === "url" || pattern.includes("://") ? pattern.replace(/^[^/]*:\/\//, "").split("/")[0] : pattern;
    return /[\p{L}\p{N}]/u.test(place?.replace(/:[^:]*$/, "") ?? "");
  });
}

function explainFlow(sources: Sources, destinations: Text[], call: RuleInput, policy: ToolPolicy): string {
  const places = destinations.map(({ name, value }) => {
    if (inferKind(name) === "command") return "any host that the command reaches";
    return isAddress(name) && !value.includes("://") ? value : hostOf(value);
  });
  const fallback = builtinOf(policy.server) ? call.tool.name : `wherever "${call.tool.origin?.server}" takes it`;
  const where = oneLine([...new Set(places)].join(", ") || fallback, 200);
  const untrusted = sources.untrusted ?? `${sources.command}, which had a network`;
  return `This session has read untrusted content (${untrusted}) and private data (${sources.private}), and this call can send data to ${where}.`;
}
