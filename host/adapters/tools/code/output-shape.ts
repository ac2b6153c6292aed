import { oneLine } from "../../../base/clip.ts";
import { fieldsOf, listOf } from "../../../base/data.ts";
import { isObject, type JsonObject, stringifyJson } from "../../../base/json.ts";
import type { Tool } from "../../../core/tool.ts";
import { resolveReference } from "../schema/references.ts";

const MAX_BYTES = 2000;
const MAX_DEPTH = 8;
/** References can make a small schema stand for a huge one. */
const MAX_VISITS = 2000;

/** A batch builds thousands of catalogs from the same schemas. */
const shapes = new WeakMap<JsonObject, string>();

/** Adds to a tool's description what a script gets from it, as a TypeScript type: far shorter than the schema. */
export function withOutputShape(tool: Tool): Tool {
  const schema = tool.details?.outputSchema;
  if (!schema) return tool;
  const shape = shapes.get(schema) ?? fitShape(schema);
  shapes.set(schema, shape);
  return { ...tool, description: `${tool.description}\nIn run_code it returns ${shape}`.trimStart() };
}

/** A large shape loses its deepest levels first, so that the top's keys are all there. */
function fitShape(schema: JsonObject): string {
  for (let depth = MAX_DEPTH; ; depth--) {
    const shape = describeShape(schema, depth);
    if (depth === 1 || Buffer.byteLength(shape) <= MAX_BYTES) return oneLine(shape, MAX_BYTES).toWellFormed();
  }
}

function describeShape(root: JsonObject, maxDepth: number): string {
  let visits = 0;

  /** `within` holds the schemas that lead to this one. */
  function typeOf(schema: unknown, depth: number, within: unknown[]): string {
    if (!isObject(schema)) return "unknown";
    if (within.includes(schema) || within.length > 100 || ++visits > MAX_VISITS) return "…";
    const inner = (part: unknown, step = 0) => typeOf(part, depth + step, [...within, schema]);
    const values = "const" in schema ? [schema.const] : listOf(schema.enum);
    if (values.length > 0) return values.map((value) => stringifyJson(value)).join(" | ");
    const implied = schema.properties ? "object" : schema.items ? "array" : undefined;
    const own = listOf(schema.type ?? implied).map((type) => {
      if (type === "object") return depth === maxDepth ? "object" : objectType(schema, (part) => inner(part, 1));
      if (type !== "array") return type === "integer" ? "number" : String(type);
      const tuple = schema.prefixItems ?? schema.items;
      if (Array.isArray(tuple)) return `[${tuple.map((item) => inner(item)).join(", ")}]`;
      return `Array<${inner(schema.items)}>`;
    });
    const parts = [
      own.join(" | "),
      typeof schema.$ref === "string" && inner(resolveReference(root, schema.$ref)),
      ...listOf(schema.allOf).map((part) => inner(part)),
      [...listOf(schema.anyOf), ...listOf(schema.oneOf)].map((part) => inner(part)).join(" | "),
    ].filter(Boolean);
    return parts.length > 1 ? `(${parts.join(") & (")})` : parts[0] || "unknown";
  }

  return typeOf(root, 0, []);
}

function objectType({ properties, required, additionalProperties }: JsonObject, typeOf: (part: unknown) => string) {
  const always = new Set(listOf(required));
  const fields = Object.entries(fieldsOf(properties)).map(([key, value]) => {
    const name = /^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key);
    return `${name}${always.has(key) ? "" : "?"}: ${typeOf(value)}`;
  });
  if (isObject(additionalProperties)) fields.push(`[key: string]: ${typeOf(additionalProperties)}`);
  return fields.length > 0 ? `{ ${fields.join(", ")} }` : "object";
}
