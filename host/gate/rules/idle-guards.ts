import { existsSync } from "node:fs";
import { join } from "node:path";
import { formatFlow, formatRule } from "../../../config/edit/rule-text.ts";
import { formatLocation } from "../../../config/read/source.ts";
import { HOW_TO_HIDE } from "../../../config/read/validate.ts";
import type { Config } from "../../../config/types.ts";
import { UsageError } from "../../base/errors.ts";
import { GET_PROMPT } from "../../core/relay.ts";
import type { Tool } from "../../core/tool.ts";
import { createNameMatcher, namesTool } from "./tool-policy.ts";
import { howToNameCommand, howToNamePath, takes } from "./warnings.ts";

/** Throws for each `deny` or `ask` that has a file or a command in place of a tool: the user counts on a guard that is not there. */
export function refuseIdleGuards(tools: Tool[], { servers, workspace }: Config): void {
  const matchesName = createNameMatcher();
  const faults = servers.flatMap(({ name, rules }) => {
    const own = tools.filter((tool) => tool.origin?.server === name);
    if (own.length === 0) return [];
    return (["ask", "deny"] as const).flatMap((list) =>
      rules[list].flatMap((rule) => {
        if (rule.tool.endsWith(GET_PROMPT) || own.some((tool) => namesTool(rule, tool, matchesName))) return [];
        if (couldBeTool(rule.tool, own, workspace)) return [];
        const about = `${rule.at ? `${formatLocation(rule.at)}: ` : ""}the ${list} rule \`${formatRule(rule)}\` of server "${name}"`;
        return `${about} would stop nothing, since a rule begins with a tool's name.${formMeant(rule.tool, own)}`;
      }),
    );
  });
  if (faults.length > 0) throw new UsageError(faults.join("\n"));
}

/** A server may offer a tool only at times. But its name is no file's, and has no mark that all the others lack. */
function couldBeTool(written: string, tools: Tool[], workspace: string): boolean {
  const names = tools.map((tool) => tool.origin?.name ?? tool.name).join("");
  const isOdd = [..."/.~( "].some((mark) => written.replaceAll(", ", ",").includes(mark) && !names.includes(mark));
  return !isOdd && !existsSync(join(workspace, written));
}

function formMeant(written: string, tools: Tool[]): string {
  // Other hosts write `Read(secrets/**)` and `Bash(git push:*)`.
  const meant = (/^\w+\((.+)\)$/.exec(written)?.[1] ?? written).replace(/:\*$/, " *");
  if (takes(tools, "command")) {
    if (meant.includes(" ")) return howToNameCommand(tools, meant);
    return `${howToNameCommand(tools)} No rule keeps a file from a command. ${HOW_TO_HIDE}`;
  }
  if (takes(tools, "url") && (/^(\w+:\/\/|[\w*.-]+\.(com|org|net|io|dev)\b)/.test(meant) || !takes(tools, "path")))
    return ` Write a rule on URLs as \`"*": { url: ${formatFlow(meant)} }\`.`;
  return howToNamePath(tools, meant) || " `maitre tools` lists them.";
}
