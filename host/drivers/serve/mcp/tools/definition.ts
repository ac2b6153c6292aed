import { type Tool as Definition, isSpecType } from "@modelcontextprotocol/server";
import type { Config } from "../../../../../config/types.ts";
import { resolveReference } from "../../../../adapters/tools/schema/references.ts";
import { isObject, type JsonObject } from "../../../../base/json.ts";
import type { Tool } from "../../../../core/tool.ts";

/** A tool as a client sees it. Most clients drop a whole list for one fault, so a faulty detail is left out. */
export function definitionOf(tool: Tool, config: Config): Definition {
  const { name, description, inputSchema, readOnly, details: { title, annotations, outputSchema } = {} } = tool;
  const hints = { ...annotations, readOnlyHint: readOnly };
  // A client refuses a result that lacks the promised structure, and a hook may replace any result.
  const promised = config.hooks.afterTool.length === 0 && outputSchema && isUsable(outputSchema);
  return {
    name,
    title,
    description,
    inputSchema: { ...inputSchema, type: "object" },
    outputSchema: promised ? { ...outputSchema, type: "object" } : undefined,
    annotations: isSpecType.ToolAnnotations(hints) ? hints : { readOnlyHint: readOnly },
  };
}

function isUsable(schema: JsonObject): boolean {
  const { type, properties = {}, $schema = "" } = schema;
  return (
    type === "object" &&
    isObject(properties) &&
    Object.values(properties).every(isObject) &&
    !/draft-0[0-6]/.test(String($schema)) &&
    referencesIn(schema).every((reference) => resolveReference(schema, reference))
  );
}

function referencesIn(node: unknown): string[] {
  if (typeof node !== "object" || node === null) return [];
  const own = isObject(node) && typeof node.$ref === "string" ? [node.$ref] : [];
  return [...own, ...Object.values(node).flatMap(referencesIn)];
}
