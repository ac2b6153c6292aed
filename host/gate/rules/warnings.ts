import { formatFlow, formatRule } from "../../../config/edit/rule-text.ts";
import type { Config, Rule } from "../../../config/types.ts";
import { didYouMean } from "../../base/did-you-mean.ts";
import { GET_PROMPT, promptTool } from "../../core/relay.ts";
import { errorResult, type Tool } from "../../core/tool.ts";
import { inferKind, type Kind, kindOf } from "./kinds/reading.ts";
import { propertiesOf } from "./rule-input.ts";
import { isUnconditional, type NameMatcher, namesTool } from "./tool-policy.ts";

/** Warns of each hook whose `match` fits no tool, once every server has listed its tools. */
export function hookWarnings(tools: Tool[], config: Config, matchesName: NameMatcher): string[] {
  const listed = new Set(tools.map((tool) => tool.origin?.server));
  if (!config.servers.every(({ name }) => listed.has(name))) return [];
  return (["beforeTool", "afterTool"] as const).flatMap((event) =>
    config.hooks[event].flatMap(({ match }) => {
      // A subagent may have no `task` tool, though its parent has.
      if (match === undefined || match === "task" || tools.some((tool) => matchesName(match, tool))) return [];
      return `hooks.${event}: "${match}" matches no tool, so that hook never runs. It is a glob, such as "files__{write,edit}_file".`;
    }),
  );
}

/** A server with no tools here has not started, so nothing is known about its rules. */
export function ruleWarnings(tools: Tool[], config: Config, matchesName: NameMatcher): string[] {
  return config.servers.flatMap(({ name, rules }) => {
    const own = tools.filter((tool) => tool.origin?.server === name);
    if (own.length === 0) return [];
    const prompts = promptTool(name, GET_PROMPT, async () => errorResult("This tool is only judged."));
    return (["allow", "ask", "deny"] as const).flatMap((list) =>
      (rules[list] ?? []).flatMap((rule) => {
        const where = rule.at ? `${rule.at.file}:${rule.at.line}:${rule.at.column}: ` : "";
        const named = rule.tool.endsWith(GET_PROMPT) ? [...own, prompts] : own;
        const faults = faultsIn(rule, named, matchesName);
        if (list === "allow") faults.push(...specialSpacesIn(rule), ...beaten(rule, rules.deny, named, matchesName));
        return faults.map((fault) => `${where}the ${list} rule \`${formatRule(rule)}\` of server "${name}" ${fault}`);
      }),
    );
  });
}

/** Warns of a no-break or like space in a command pattern, which would then match nothing that a model types. */
function specialSpacesIn({ conditions }: Rule): string[] {
  return conditions
    .filter((condition) => kindOf(condition) === "command")
    .flatMap(({ patterns }) => patterns.map(String).filter((pattern) => /[^\S \t\n]/.test(pattern)))
    .map((pattern) => `has a special space in "${pattern}", at which a shell does not split words. Type it again.`);
}

/** Warns of `deny: ["*"]` with an `allow` that was meant as its exception. Another layer may overrule on purpose. */
function beaten(rule: Rule, denials: Rule[], tools: Tool[], matchesName: NameMatcher): string[] {
  const matched = tools.filter((tool) => namesTool(rule, tool, matchesName));
  const total = denials
    .filter((denial) => isUnconditional(denial) && denial.at?.file === rule.at?.file)
    .find((denial) => matched.length > 0 && matched.every((tool) => namesTool(denial, tool, matchesName)));
  if (!total) return [];
  return [`has no effect, since \`deny: ${formatRule(total)}\` beats it. An allow list alone refuses all the rest.`];
}

/** Advice for a rule that names no tool, on a server whose rules are most often about a command. */
export function howToNameCommand(tools: Tool[], command = "git push *"): string {
  const [example] = tools.flatMap((tool) =>
    Object.keys(propertiesOf(tool))
      .filter((argument) => inferKind(argument) === "command")
      .map((argument) => `${tool.origin?.name}: { ${argument}: ${formatFlow(command)} }`),
  );
  return example ? ` Write a rule on a command as \`${example}\`.` : "";
}

/** The same for a server whose rules are most often about a file. */
export function howToNamePath(tools: Tool[], path = "secrets/**"): string {
  return takes(tools, "path") ? ` Write a rule on files as \`"*": { path: ${formatFlow(path)} }\`.` : "";
}

export function takes(tools: Tool[], kind: Kind): boolean {
  return tools.some((tool) => Object.keys(propertiesOf(tool)).some((name) => inferKind(name) === kind));
}

/** Advice for a rule that gives some words of a name, as `status` does of `git_status`. */
function longerNames(given: string, tools: Tool[]): string {
  const words = (name: string) => `_${name.toLowerCase().replace(/[-. ]/g, "_")}_`;
  const names = tools
    .map((tool) => tool.origin?.name ?? tool.name)
    .filter((name) => words(name).includes(words(given)));
  return names.length > 0 && names.length <= 4 ? ` Did you mean "${names.join('" or "')}"?` : "";
}

function faultsIn(rule: Rule, tools: Tool[], matchesName: NameMatcher): string[] {
  const matched = tools.filter((tool) => namesTool(rule, tool, matchesName));
  if (matched.length === 0) {
    const names = tools.flatMap((tool) => [tool.origin?.name ?? tool.name, tool.name]);
    const advice =
      didYouMean(rule.tool, names) ||
      longerNames(rule.tool, tools) ||
      ` \`maitre tools\` lists them.${howToNameCommand(tools) || howToNamePath(tools)}`;
    return [`matches none of its tools.${advice}`];
  }
  if (rule.conditions.length === 0) return [];
  const known = [...new Set(matched.flatMap((tool) => Object.keys(propertiesOf(tool))))];
  const lacking = matched.length === 1 ? `${matched[0]?.name} does not have` : "none of its tools has";
  const choices = known.length > 0 ? ` The arguments are: ${known.join(", ")}.` : "";
  return rule.conditions
    .filter(({ argument }) => !known.includes(argument))
    .map(
      ({ argument }) => `names the argument "${argument}", which ${lacking}.${didYouMean(argument, known) || choices}`,
    );
}
