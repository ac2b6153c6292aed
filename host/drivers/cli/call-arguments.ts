import { oneLine } from "../../base/clip.ts";
import { fieldsOf } from "../../base/data.ts";
import { didYouMean } from "../../base/did-you-mean.ts";
import { UsageError } from "../../base/errors.ts";
import { type JsonObject, parseJson } from "../../base/json.ts";
import type { Tool } from "../../core/tool.ts";
import { typesOf } from "../../gate/validate.ts";
import { parseJsonObject } from "./run/flags.ts";
import { report } from "./terminal.ts";

export const ARGUMENTS_HELP = "one JSON object, or key=value pairs; repeat a key to give a list";
const USAGE_BYTES = 1000;

/** A JSON object, or the values of each key. */
type TypedArguments = JsonObject | Map<string, string[]>;

/** It needs no tool, so a slip is refused before any server starts. */
export function parseCallArguments(words: string[]): TypedArguments {
  if (/^\s*[{[]/.test(words[0] ?? "")) return parseJsonObject(words.join(" "), "the arguments");
  const values = new Map<string, string[]>();
  for (const word of words) {
    const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (key === undefined)
      throw new UsageError(`Cannot read the argument "${word}". Write key=value, key="two words", or one JSON object.`);
    if (!values.get(key)?.push(value)) values.set(key, [value]);
  }
  return values;
}

/** A value stays text here. Where the schema wants a number, a list or an object, the gate reads it as JSON. */
export function fitArguments(typed: TypedArguments, tool: Tool | undefined): JsonObject {
  const args =
    typed instanceof Map
      ? Object.fromEntries([...typed].map(([key, values]) => [key, fitValues(key, values, tool)]))
      : typed;
  if (tool) warnOfUnlisted(Object.keys(args), tool);
  return args;
}

function fitValues(key: string, values: string[], tool: Tool | undefined): string | string[] {
  const types = typesOf(fieldsOf(fieldsOf(tool?.inputSchema.properties)[key]));
  const [first = ""] = values;
  if (values.length > 1) {
    if (types.length === 0 || types.includes("array")) return values;
    throw new UsageError(`The argument "${key}" takes one value, and was given ${values.length}. Give it once.`);
  }
  if (!types.includes("array") || types.includes("string")) return first;
  // Brackets mean a whole list even if the shell has taken the quotes out of it, and then it must be refused.
  const isWhole = /^\s*\[.*\]\s*$/s.test(first) || parseJson(first) === null;
  return isWhole || (parseJson(first) !== undefined && types.some(isAnotherKind)) ? first : values;
}

const isAnotherKind = (type: unknown) => type !== "array" && type !== "null";

/** Most servers pass over an argument that they do not know, so a misspelt one would seem to have had its effect. */
function warnOfUnlisted(keys: string[], { name, inputSchema }: Tool): void {
  const { properties, additionalProperties, patternProperties, allOf, anyOf, oneOf, $ref } = inputSchema;
  // With `false`, validation refuses the call. With any of the others, `properties` is not the whole list.
  const others = [additionalProperties, patternProperties, allOf, anyOf, oneOf, $ref];
  if (!properties || others.some((keyword) => keyword !== undefined)) return;
  const listed = Object.keys(fieldsOf(properties));
  for (const key of keys.filter((each) => !listed.includes(each)))
    report("warning", `${name} lists no argument "${key}", and may ignore it.${didYouMean(key, listed)}`);
}

/** How a call is typed, as in `git__log path=STRING [count=INTEGER]`. */
export function usageOf({ name, inputSchema: { properties, required } }: Tool): string {
  const words = Object.entries(fieldsOf(properties)).map(([key, property]) => {
    const word = `${key}=${kindOf(fieldsOf(property))}`;
    return Array.isArray(required) && required.includes(key) ? word : `[${word}]`;
  });
  return oneLine([name, ...words].join(" "), USAGE_BYTES);
}

function kindOf(schema: JsonObject): string {
  if (Array.isArray(schema.enum)) return schema.enum.join("|");
  const types = new Set(typesOf(schema).filter((type) => type !== "null"));
  return [...types].join("|").toUpperCase() || "VALUE";
}
