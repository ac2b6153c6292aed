import { isObject, type JsonObject } from "../../core/content.ts";
import type { Tool } from "../../core/tool.ts";

const USAGE = 'Nothing was called. Write it as {"name":"server__tool","arguments":{…}}.';

/** `use_tool` only names another tool, which the gate then judges, schedules and shows in its place. */
export function useTool(): Tool {
  return {
    name: "use_tool",
    description: "Calls a tool that find_tools has described.",
    inputSchema: {
      type: "object",
      properties: {
        name: { type: "string", description: "Its full name, such as server__tool." },
        // Some models can only write an object whose keys the schema lists.
        arguments: { anyOf: [{ type: "object" }, { type: "string" }], description: "An object, or its JSON text." },
      },
      required: ["name"],
    },
    readOnly: true,
    forward,
    call(args, context) {
      const target = forward(args);
      return context.call(target.name, target.arguments);
    },
  };
}

/** Throws a message for the model, rather than let a tool run without the arguments that were meant for it. */
function forward({ name, arguments: given, ...rest }: JsonObject): { name: string; arguments: JsonObject } {
  const [stray] = Object.keys(rest);
  if (stray !== undefined) throw new Error(`use_tool takes "name" and "arguments", not "${stray}". ${USAGE}`);
  if (typeof name !== "string") throw new Error(`use_tool needs a tool's "name". ${USAGE}`);
  const args = typeof given === "string" ? parse(given) : (given ?? {});
  if (!isObject(args)) throw new Error(`The "arguments" of use_tool are not a JSON object. ${USAGE}`);
  return { name, arguments: args };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    return undefined;
  }
}
