import { attempt } from "./errors.ts";

/**
 * JSON in which every number keeps its digits. `JSON.parse` rounds a 64-bit id, and Node 20 has no sound
 * `JSON.rawJSON`. So such a number crosses the native functions as a mark: a string that no input can spell.
 */

export type JsonObject = Record<string, unknown>;

type Replacer = (key: string, value: unknown) => unknown;

const MARK = `number-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([-+.\\deE]+)"`, "g");
const MAY_BE_INEXACT = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE][-+]?\d{3})/;
const LONG_NUMBERS = new RegExp(`${MAY_BE_INEXACT.source}[-+.\\deE]*`, "g");
const NUMBER = /^-?(0|[1-9]\d*)(?:\.(\d+))?([eE][-+]?\d+)?$/;

/** A JSON number that a JavaScript number cannot hold, as it was written. `JSON.stringify` puts it in quotes. */
export class ExactNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return marking ? MARK + this.text : this.text;
  }
}

let marking = false;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

/** Whether a text is a JSON number that would come back changed from a JavaScript number. */
export function isInexact(text: string): boolean {
  const [, whole, fraction, exponent] = (MAY_BE_INEXACT.test(text) && NUMBER.exec(text)) || [];
  if (whole === undefined) return false;
  const rounded = Number(text);
  if (String(rounded) === text) return false;
  if (!fraction && !exponent) return true;
  return !Number.isFinite(rounded) || significant(whole + (fraction ?? "")) !== significant(rounded.toExponential());
}

function significant(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/e.*|\./g, ""))?.[0] ?? "";
}

export function parseJsonOrThrow(text: string): unknown {
  // Parsing the text as it is comes first, so that an error names the true position.
  const value: unknown = JSON.parse(text);
  const marked = markText(text);
  return marked === text ? value : restoreNumbers(JSON.parse(marked));
}

/** `undefined` if the text is not JSON. */
export function parseJson(text: string): unknown {
  return attempt(() => parseJsonOrThrow(text));
}

export function stringifyJson(value: unknown, replace?: Replacer | null, indent?: number): string {
  const before = marking;
  marking = true;
  try {
    const each: Replacer = (key, item) => {
      if (typeof item === "bigint") return MARK + item;
      return isMark(item) ? item : replace?.(key, item);
    };
    return unmarkText(JSON.stringify(value, replace ? each : undefined, indent) ?? "null");
  } finally {
    marking = before;
  }
}

/** A string as it is, nothing as an empty one, and any other value as JSON. */
export function asText(value: unknown): string {
  if (value === null || value === undefined) return "";
  return typeof value === "string" ? value : stringifyJson(value);
}

/** A deep copy, as JSON would carry it. A bigint keeps its digits too. */
export function copyJson<Value>(value: Value, replace: Replacer = (_key, item) => item): Value {
  return parseJsonOrThrow(stringifyJson(value, replace)) as Value;
}

function isMark(value: unknown): value is string {
  return typeof value === "string" && value.startsWith(MARK);
}

/** Puts a mark in place of each number of a JSON text that parsing would change. */
export function markText(text: string): string {
  // Most long numbers, such as a cost, were written from a JavaScript number.
  if (!text.match(LONG_NUMBERS)?.some((found) => isInexact(found.replace(/^[:,[]?\s*/, "")))) return text;
  let inString = false;
  return text.replace(/\\.|"|[-\d][-+.\deE]*/g, (token) => {
    if (token === '"') inString = !inString;
    return !inString && isInexact(token) ? `"${MARK}${token}"` : token;
  });
}

export function unmarkText(text: string): string {
  return text.includes(MARK) ? text.replace(MARKED, "$1") : text;
}

/** For a library that calls `JSON.stringify` itself, whose text then goes through `unmarkText`. */
export function markNumbers<Value>(value: Value): Value {
  return mapExactNumbers(value, (text) => MARK + text);
}

export function restoreNumbers<Value>(value: Value): Value {
  return mapExactNumbers(value, (text) => new ExactNumber(text));
}

/** For code that only measures or checks a value, and passes none of it on. */
export function roundNumbers<Value>(value: Value): Value {
  return mapExactNumbers(value, Number);
}

/** Replaces each exact number or mark. What holds none is not copied. */
export function mapExactNumbers<Value>(value: Value, change: (text: string, key: string) => unknown): Value {
  return mapLeaves(value, (leaf, key) => {
    if (leaf instanceof ExactNumber) return change(leaf.text, key);
    return isMark(leaf) ? change(leaf.slice(MARK.length), key) : leaf;
  }) as Value;
}

/** Far deeper than any value that maitre takes in, and shallow enough for the stack. */
const MAX_DEPTH = 500;

function mapLeaves(value: unknown, change: (leaf: unknown, key: string) => unknown, key = "", depth = 0): unknown {
  if (!isObject(value) && !Array.isArray(value)) return change(value, key);
  if (depth === MAX_DEPTH) return value;
  const entries = Object.entries(value);
  let changed = false;
  for (const entry of entries) {
    const item = mapLeaves(entry[1], change, entry[0], depth + 1);
    changed ||= item !== entry[1];
    entry[1] = item;
  }
  if (!changed) return value;
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
