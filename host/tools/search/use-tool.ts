import { isObject, type JsonObject } from "../../core/content.ts";
import { errorResult, type Tool } from "../../core/tool.ts";

/** `use_tool` only names another tool. It is called itself only when it has nothing to forward. */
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
      // Arguments put beside `name` would otherwise be lost, and the tool would run without them.
      additionalProperties: false,
    },
    readOnly: true,
    forward(args) {
      const inner = parseArguments(args.arguments);
      if (!inner) throw new SyntaxError('"arguments" is not a JSON object.');
      return { name: String(args.name), arguments: inner };
    },
    call: async () => errorResult('"arguments" is not a JSON object, so nothing was called. Send it as an object.'),
  };
}

function parseArguments(given: unknown): JsonObject | undefined {
  try {
    const value: unknown = typeof given === "string" ? JSON.parse(given.trim() || "{}") : (given ?? {});
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
