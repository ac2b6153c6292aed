import type { Preset } from "../../../../config/providers.ts";
import { fieldsOf, listOf, mapValues } from "../../../base/data.ts";
import { isObject, type JsonObject, stringifyJson } from "../../../base/json.ts";
import type { ToolSpec } from "../../../core/model.ts";

/** What a model should still know of a value once the keyword is gone. */
const TOLD = ["enum", "default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "format", "pattern"];

/** A tool as both APIs define a function. */
export function functionOf({ name, description, inputSchema }: ToolSpec, preset: Preset) {
  const schema = preset.basicSchemas ? basicSchema(inputSchema) : inputSchema;
  return { name, description, parameters: { ...schema, type: "object", properties: schema.properties ?? {} } };
}

/**
 * A tool's schema in the few keywords that Ollama keeps and Gemini takes. Its references are inlined already.
 * The result accepts more than the original, against which a call is still checked.
 */
function basicSchema(node: unknown): JsonObject {
  if (!isObject(node)) return {};
  const schema: JsonObject = mergeAllOf(node);
  if ("const" in schema) schema.enum = [schema.const];
  const { type, items, properties, required, enum: values } = schema;
  const isWords = Array.isArray(values) && values.every((value) => value && typeof value === "string");
  const notes = TOLD.filter((keyword) => schema[keyword] !== undefined && !(keyword === "enum" && isWords));
  const said = notes.map((keyword) => `${keyword}: ${stringifyJson(schema[keyword])}`).join(", ");
  // An argument that may be null can be left out instead.
  const types = [type ?? (isWords ? "string" : [])].flat().filter((name) => name !== "null" || type === "null");
  const choices = types.length > 1 ? types.map((one) => ({ type: one, items })) : listOf(schema.anyOf ?? schema.oneOf);
  const declared = isObject(properties) ? properties : undefined;
  return {
    type: types.length === 1 ? types[0] : undefined,
    description: [schema.description, said && `(${said})`].filter(Boolean).join(" ") || undefined,
    enum: isWords ? values : undefined,
    anyOf: choices.length > 0 ? choices.map(basicSchema) : undefined,
    items: types.join() === "array" ? basicSchema(items) : undefined,
    properties: declared && Object.fromEntries(Object.entries(declared).map(([key, one]) => [key, basicSchema(one)])),
    required: declared && required ? listOf(required).filter((key) => String(key) in declared) : undefined,
  };
}

/** One schema with the properties, the required names and the items of all its branches, at any depth. */
function mergeAllOf({ allOf, ...own }: JsonObject): JsonObject {
  const branches = [...listOf(allOf).filter(isObject).map(mergeAllOf), own];
  const merged: JsonObject = Object.assign({}, ...branches);
  if (branches.length === 1) return merged;
  const maps = branches.map((branch) => fieldsOf(branch.properties));
  if (merged.properties)
    merged.properties = mapValues(Object.assign({}, ...maps), (_, key) => ({ allOf: maps.map((map) => map[key]) }));
  if (merged.required) merged.required = [...new Set(branches.flatMap((branch) => listOf(branch.required)))];
  if (merged.items) merged.items = { allOf: branches.map((branch) => branch.items) };
  return merged;
}
