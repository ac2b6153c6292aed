import { resolve } from "node:path";
import { didYouMean } from "../../../config/nearest.ts";
import { formatRule } from "../../../config/rule-text.ts";
import type { Config, Rule } from "../../../config/types.ts";
import type { Tool } from "../../core/tool.ts";
import { propertiesOf } from "./call.ts";
import { inferKind, kindOf } from "./kinds/reading.ts";
import { followLinks, isFolder, within } from "./place.ts";
import { type NameMatcher, outlookOf, policyFor } from "./policy.ts";

/** A guard with a slip in its `match` would never run. Until every server has listed its tools, one cannot tell. */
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
    return (["allow", "ask", "deny"] as const).flatMap((list) =>
      (rules[list] ?? []).flatMap((rule) => {
        const where = rule.at ? `${rule.at.file}:${rule.at.line}:${rule.at.column}: ` : "";
        const gaps = list === "deny" ? gapsIn(rule, own, config, matchesName) : [];
        const faults = [...faultsIn(rule, own, matchesName), ...slipsIn(rule), ...gaps];
        return faults.map((fault) => `${where}the ${list} rule \`${formatRule(rule)}\` of server "${name}" ${fault}`);
      }),
    );
  });
}

/** The official filesystem server, for one, takes a relative path from the folder that it was given, and not from its cwd. */
export function folderWarnings({ servers, workspace }: Config): string[] {
  return servers.flatMap(({ name, rules, transport }) => {
    if (transport.type !== "stdio" || transport.cwd !== workspace) return [];
    // A `deny` or an `ask` tries every such folder, so it can only be wrong by naming the wrong one.
    const guards = pathPatterns([...(rules.deny ?? []), ...(rules.ask ?? [])]);
    if (pathPatterns(rules.allow ?? []).length === 0 && guards.every((glob) => /^([/~]|\*\*\/)/.test(glob))) return [];
    const operands = transport.args.filter((_, at) => !/^--[^=]+$/.test(transport.args[at - 1] ?? ""));
    const folders = operands.map((word) => resolve(workspace, word)).filter(isFolder);
    const [first] = folders;
    if (!first || folders.map(followLinks).includes(followLinks(workspace))) return [];
    const folder = within(workspace, first) ?? first;
    return (
      `server "${name}" may take a relative path from ${folder}, and so touch another file than its rules judge. ` +
      `Set its cwd to that folder, with "." in its args. A rule still names a file there as "${folder}/FILE".`
    );
  });
}

function pathPatterns(rules: Rule[]): string[] {
  const conditions = rules.flatMap((rule) => rule.conditions).filter((condition) => kindOf(condition) === "path");
  return conditions.flatMap(({ patterns }) => patterns.map(String));
}

/** Patterns that do not mean what they seem to. */
function slipsIn({ conditions }: Rule): string[] {
  return conditions.flatMap((condition) => {
    const kind = kindOf(condition);
    return condition.patterns.map(String).flatMap((pattern) => {
      if (kind === "command" && /[^\S \t\n]/.test(pattern)) {
        return `has a special space in "${pattern}", at which a shell does not split words. Type it again.`;
      }
      const isException = kind !== "text" && condition.patterns.length > 1 && pattern.startsWith("!");
      return isException
        ? `lists "${pattern}", which makes no exception: a list means any of. To forbid it, use deny.`
        : [];
    });
  });
}

/** `"*": { path: "secrets/**" }` reads as if it held for every tool, though `move` calls its path `source`. */
function gapsIn(rule: Rule, tools: Tool[], config: Config, matchesName: NameMatcher): string[] {
  const argument = rule.conditions.find((condition) => kindOf(condition) === "path")?.argument;
  const matched = tools.filter((tool) => matchesName(rule.tool, tool));
  const argumentsOf = (tool: Tool) => Object.keys(propertiesOf(tool) ?? {});
  if (!argument || !matched.some((tool) => argumentsOf(tool).includes(argument))) return [];
  return matched.flatMap((tool) => {
    const policy = policyFor(tool, config, matchesName);
    const named = policy.deny.flatMap(({ conditions }) => conditions.map((condition) => condition.argument));
    const paths = argumentsOf(tool).filter((name) => inferKind(name) === "path");
    if (paths.length === 0 || paths.some((name) => named.includes(name)) || outlookOf(policy) === "deny") return [];
    return `does not hold for ${tool.name}, which has no "${argument}". Add a rule on its ${paths.join(" and ")}.`;
  });
}

function faultsIn(rule: Rule, tools: Tool[], matchesName: NameMatcher): string[] {
  const matched = tools.filter((tool) => matchesName(rule.tool, tool));
  if (matched.length === 0) {
    const names = tools.flatMap((tool) => [tool.origin?.name ?? tool.name, tool.name]);
    return [`matches none of its tools.${didYouMean(rule.tool, names) || " `maitre tools` lists them."}`];
  }
  if (rule.conditions.length === 0) return [];
  const known = [...new Set(matched.flatMap((tool) => Object.keys(propertiesOf(tool) ?? {})))];
  const lacking = matched.length === 1 ? `${matched[0]?.name} does not have` : "none of its tools has";
  const choices = known.length > 0 ? ` The arguments are: ${known.join(", ")}.` : "";
  return rule.conditions
    .filter(({ argument }) => !known.includes(argument))
    .map(
      ({ argument }) => `names the argument "${argument}", which ${lacking}.${didYouMean(argument, known) || choices}`,
    );
}
