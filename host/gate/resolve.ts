import { oneLine } from "../base/clip.ts";
import { didYouMean } from "../base/did-you-mean.ts";
import { messageOf } from "../base/errors.ts";
import { isObject, type JsonObject, parseJsonOrThrow } from "../base/json.ts";
import { isDeeperThan, MAX_NESTING } from "../core/content.ts";
import type { CallBlock } from "../core/model.ts";
import type { Tool } from "../core/tool.ts";
import type { Call, CallScope } from "./call-scope.ts";
import { savesFile } from "./saves-file.ts";

const TOOLS_NAMED = 30;

/** Finds the tool that a model's call means, and parses its arguments. */
export function resolveBlock(scope: CallScope, { id, name, input }: CallBlock): Call {
  const args = parseArguments(input);
  if (typeof args !== "string") return resolveCall(scope, id, correctToolName(scope, name), args);
  return { id, name, args: {}, readOnly: true, fault: `${args} Call ${name} again with a JSON object.` };
}

export function resolveCall(scope: CallScope, id: string, name: string, args: JsonObject): Call {
  const tool = scope.catalog.tools.get(name);
  if (!tool) {
    const usable = [...scope.catalog.tools.values()].filter((each) => scope.rules.toolVerdict(each) !== "deny");
    return { id, name, args, readOnly: true, fault: unknownTool(name, usable) };
  }
  const target = tool.forward?.(args);
  if (target) return resolveCall(scope, id, correctToolName(scope, target.name), target.arguments);
  if (tool.readOnly && tool.origin && savesFile(tool, args))
    return { id, name, args, tool: { ...tool, readOnly: false, savesFile: true }, readOnly: false };
  return { id, name, args, tool, readOnly: tool.readOnlyFor?.(args, scope.catalog) ?? tool.readOnly };
}

/**
 * Mends a name that lacks its server, or differs only in case and punctuation, where just one tool fits.
 * Denied tools count too, so that a call to one is refused and never goes to its namesake on another server.
 */
function correctToolName({ catalog }: CallScope, name: string): string {
  if (catalog.tools.has(name)) return name;
  const tools = [...catalog.tools.values()];
  const [exact, namesake] = tools.filter((tool) => tool.origin?.name === name);
  if (exact && !namesake) return exact.name;
  const plain = (text: string) => text.toLowerCase().replace(/[-_./: ]/g, "");
  const wanted = plain(name);
  const [only, other] = tools.filter(
    (tool) => plain(tool.name) === wanted || (tool.origin && plain(tool.origin.name) === wanted),
  );
  return only && !other ? only.name : name;
}

/** The arguments, or what is wrong with them. */
function parseArguments(input: string): JsonObject | string {
  try {
    const value: unknown = parseJsonOrThrow(input.trim() || "{}") ?? {};
    // Some models encode the object twice.
    const args: unknown = typeof value === "string" ? parseJsonOrThrow(value) : value;
    if (isDeeperThan(args, MAX_NESTING)) return `The arguments are nested more than ${MAX_NESTING} levels deep.`;
    return isObject(args) ? args : `The arguments are not an object: ${oneLine(input, 200)}.`;
  } catch (error) {
    return `The arguments are not valid JSON (${messageOf(error)}).`;
  }
}

/** Says that no tool has this name, and which of `tools` may be meant. */
export function unknownTool(name: string, tools: Tool[]): string {
  const namesakes = tools.filter((tool) => tool.origin?.name === name).slice(0, TOOLS_NAMED);
  const quoted = namesakes.map((tool) => `"${tool.name}"`).join(" or ");
  const names = tools.map((tool) => tool.name);
  const guess = quoted ? ` Did you mean ${quoted}?` : didYouMean(name, names);
  const more = names.length > TOOLS_NAMED ? `, and ${names.length - TOOLS_NAMED} more` : "";
  return `There is no tool named "${name}".${guess || ` The tools are: ${names.slice(0, TOOLS_NAMED).join(", ")}${more}.`}`;
}
