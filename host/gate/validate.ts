import { clip } from "../base/clip.ts";
import { fieldsOf } from "../base/data.ts";
import { copyJson, isObject, type JsonObject, parseJson, roundNumbers, stringifyJson } from "../base/json.ts";
import { runWithin } from "../base/time-limit.ts";
import { type KeywordFilter, loosenSchema } from "./loosen-schema.ts";

interface Check {
  run(value: unknown): { valid: boolean; errorMessage?: string };
  /** The longest value, as JSON, that it is sure to check in a moment. */
  quickUpTo: number;
}

const AROUND_A_FAULT =
  /^#\S*: (Property ".*" does not match .*schema|Items did not match .*|A subschema had errors)\.$/;
const FORBIDDEN = "False boolean schema.";

/** Patterns, nested choices and `uniqueItems` can each take unbounded time, and validation blocks the process. */
const TIME_LIMIT_MS = 1000;
/** Without these keywords, the work is at most the size of the schema times that of the value. */
const UNBOUNDED_KEYWORD = /"(\$ref|\$\w+Ref|pattern|patternProperties|format|uniqueItems)":/;
const QUICK_PRODUCT = 1_000_000;

/** The validator accepts only ASCII in URLs, which real URLs often exceed. */
const isAddressFormat: KeywordFilter = (keyword, value) => keyword === "format" && /^ur[il]/.test(String(value));
/** Languages differ on `pattern` and `format`, so the server checks those itself. */
const isLeftToServer: KeywordFilter = (keyword) => keyword === "pattern" || keyword === "format";

/** What is wrong with a value. It throws if the validator cannot read the schema, or takes too long. */
export const schemaFault = createChecker(isAddressFormat);
const argumentsFault = createChecker(isLeftToServer);

function createChecker(drops: KeywordFilter): (schema: JsonObject, value: unknown) => Promise<string | undefined> {
  const checks = new WeakMap<JsonObject, Check>();
  return async (schema, value) => {
    const check = checks.get(schema) ?? (await compile(loosenSchema(roundNumbers(schema), drops)));
    checks.set(schema, check);
    // The time limit starts a thread, which costs more than most checks do.
    if (stringifyJson(value).length <= check.quickUpTo && check.run(roundNumbers(value)).valid) return undefined;
    return runWithin(TIME_LIMIT_MS, () => {
      const { valid, errorMessage = "" } = check.run(roundNumbers(value));
      return valid ? undefined : clip(causesIn(errorMessage), 1500);
    });
  };
}

async function compile(schema: JsonObject): Promise<Check> {
  const { CfWorkerJsonSchemaValidator } = await import("@modelcontextprotocol/client/validators/cf-worker");
  const text = JSON.stringify(schema);
  const quickUpTo = UNBOUNDED_KEYWORD.test(text) ? 0 : QUICK_PRODUCT / text.length;
  return { run: new CfWorkerJsonSchemaValidator({ shortcircuit: false }).getValidator(schema), quickUpTo };
}

/**
 * The validator also lists every schema around a fault, and calls a known key unknown when only its value is wrong.
 * A model would then drop the key. This keeps the causes, each after its path.
 */
function causesIn(report: string): string {
  const faults = report.split(/; (?=#\S*: )/).filter((fault) => !AROUND_A_FAULT.test(fault));
  const causes = faults.flatMap((fault) => {
    const [, path = "", text = fault] = /^#(\S*): (.*)$/s.exec(fault) ?? [];
    const isInside = (other: string) => other.startsWith(`#${path}/`) || other.startsWith(`#${path}:`);
    if (text === FORBIDDEN && faults.some((other) => other !== fault && isInside(other))) return [];
    const said =
      text === FORBIDDEN
        ? "This is not allowed here."
        : text.replace(/^Instance type/, "The type").replace(/^Instance/, "It");
    return path ? `${decodeURI(path.slice(1))}: ${said}` : said;
  });
  return [...new Set(causes)].join(" ") || report;
}

/** The arguments, repaired if need be, or what the model must correct. */
export async function validateArguments(schema: JsonObject, args: JsonObject): Promise<JsonObject | string> {
  // A schema that the validator cannot read, or not in time, is left to its server.
  const faultOf = (value: JsonObject) => argumentsFault(schema, value).catch(() => undefined);
  if (!(await faultOf(args))) return args;
  const repaired = repairObject(schema, args);
  const fault = await faultOf(repaired);
  if (!fault) return repaired;
  return `The arguments do not fit the tool's schema: ${fault}\nCall it again to fit: ${clip(stringifyJson(schema), 2000)}`;
}

/**
 * Mends only slips that have one reading: a value in quotes, `null` for an argument that may be left out, and nothing
 * for a required one that has a default.
 */
function repairObject(schema: JsonObject, value: JsonObject): JsonObject {
  const properties = fieldsOf(schema.properties);
  const required = Array.isArray(schema.required) ? schema.required : [];
  const entries = Object.entries(value).flatMap(([key, item]) => {
    const property = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (!isObject(property)) return [[key, item]];
    const mayBeLeftOut = !required.includes(key) || "default" in property;
    const omitted = item === null && mayBeLeftOut && !typesOf(property).includes("null");
    return omitted ? [] : [[key, repair(property, item)]];
  });
  const given = Object.fromEntries(entries);
  const defaults = required.flatMap((key) => {
    const property = properties[key];
    const isMissing = !Object.hasOwn(given, key) && isObject(property) && "default" in property;
    return isMissing ? [[key, copyJson(property.default)]] : [];
  });
  return { ...given, ...Object.fromEntries(defaults) };
}

function repair(schema: JsonObject, given: unknown): unknown {
  const types = typesOf(schema);
  const value = typeof given === "string" && types.length > 0 && !types.includes("string") ? unquote(given) : given;
  // Python writes an optional object or list as a choice between it and null.
  const kinds = [schema.anyOf, schema.oneOf]
    .flat()
    .filter(isObject)
    .filter(({ type }) => type !== "null");
  const shape = kinds.length === 1 ? { ...kinds[0], ...schema } : schema;
  const { items } = shape;
  if (Array.isArray(value)) return isObject(items) ? value.map((item) => repair(items, item)) : value;
  return isObject(value) ? repairObject(shape, value) : value;
}

export function typesOf(schema: JsonObject): unknown[] {
  const choices = [schema.anyOf, schema.oneOf].flat().filter(isObject);
  return [schema.type, ...choices.map((choice) => choice.type ?? "string")].flat().filter(Boolean);
}

function unquote(text: string): unknown {
  const value = parseJson(text);
  return value === undefined ? text : value;
}
