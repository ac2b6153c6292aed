import { formatRule } from "../../../config/edit/rule-text.ts";
import type { Rule } from "../../../config/types.ts";
import { pathWithin } from "../../base/paths.ts";
import { kindOf } from "./kinds/reading.ts";
import type { RuleInput } from "./rule-input.ts";
import { isUnconditional, type ToolPolicy } from "./tool-policy.ts";

const MAX_LISTED = 20;

/** What the model could do in place of a call that the rules refuse. */
export function allowedInstead(call: RuleInput, policy: ToolPolicy, label: string): string {
  const shut = policy.deny.some(isUnconditional);
  if (shut || (policy.fallback === "deny" && policy.allow.length + policy.ask.length === 0)) {
    const others = policy.server?.rules.allow?.filter((rule) => !policy.allow.includes(rule)) ?? [];
    return `No call to ${call.tool.name} is allowed.${others.length > 0 ? ` Its server allows: ${list(others)}.` : ""}`;
  }
  return sentences([
    policy.allow.length > 0 && `${label}: ${list(policy.allow)}.`,
    ...adviceOn(call, policy),
    policy.ask.length > 0 && `With approval: ${list(policy.ask)}.`,
    policy.fallback !== "deny" && `Calls that no rule names ${policy.fallback === "ask" ? "need approval" : "run"}.`,
  ]);
}

/** What it could do on the same server, in place of a call that nobody is there to approve. */
export function allowedUnasked(call: RuleInput, policy: ToolPolicy): string {
  const allowed = new Set([...policy.allow, ...(policy.server?.rules.allow ?? [])]);
  const text = sentences([
    allowed.size > 0 && `Allowed without approval: ${list([...allowed])}.`,
    ...adviceOn(call, policy),
    policy.default === "auto" && "This server's tools that only read run without approval.",
    policy.default === "allow" && "Calls that no rule names run without approval.",
  ]);
  return text || "No call to this server runs without approval.";
}

function adviceOn({ place }: RuleInput, policy: ToolPolicy): (string | false)[] {
  const kinds = policy.allow.flatMap((rule) => rule.conditions).map(kindOf);
  const folder = pathWithin(place.workspace, place.folder) ?? place.folder;
  const others = place.given.filter((given) => given !== place.folder);
  const onPaths =
    others.length > 0
      ? `A rule's path starts from the workspace. This server may take a relative path from ${others.join(" or ")}, so give an absolute one.`
      : folder && `A rule's path starts from the workspace, and a call's from ${folder}.`;
  return [
    kinds.includes("path") && onPaths,
    kinds.includes("sql") && "Every statement must be allowed, and upper and lower case must match.",
    kinds.includes("command") &&
      "Every command of a line must be allowed, as must a redirection, a variable or another cwd.",
  ];
}

function list(rules: Rule[]): string {
  return rules.slice(0, MAX_LISTED).map(formatRule).join("; ") + (rules.length > MAX_LISTED ? "; and more" : "");
}

function sentences(texts: (string | false)[]): string {
  return texts.filter(Boolean).join(" ");
}
