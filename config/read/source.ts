import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  visit,
} from "yaml";
import { groupBy, listOf, type Path } from "../../host/base/data.ts";
import { UsageError } from "../../host/base/errors.ts";
import type { Location } from "../types.ts";
import { withExactNumbers } from "./exact-numbers.ts";
import { blankJsonComments, explainSyntax, MAX_DEPTH, refuseDeepNesting } from "./syntax.ts";

const MAX_ALIASES = 1000;
const MAX_VALUES = 200_000;

/** A parsed YAML or JSON text, which knows where each value is written. */
export interface Source {
  file: string;
  /** The text with JSON's comments blanked and lone carriage returns mended. Its offsets are the original's. */
  code: string;
  document: Document;
  locateOffset(offset: number): Location;
}

export function formatLocation({ file, line, column }: Location): string {
  return `${file}:${line}:${column}`;
}

/** Throws every syntax error at once, followed by the advice. No message quotes a value, which might be a secret. */
export function parseSource(text: string, file: string, advice?: string): Source {
  const code = blankJsonComments(text.replace(/\r(?!\n)/g, "\n"));
  refuseDeepNesting(code, file);
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false, logLevel: "error" } as const;
  const document = parseDocument(code, { ...options, customTags: withExactNumbers });
  const locateOffset = (offset: number) => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const faults = [...document.errors, ...document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")]
    .map((error): Fault => [error.pos[0], explainSyntax(error, code)])
    .concat(document.errors.length > 0 ? [] : findFaults(document));
  if (faults.length === 0) return { file, code, document, locateOffset };
  const lines = new Map<number, string>();
  for (const [offset, message] of faults.sort(([a], [b]) => a - b)) {
    const at = locateOffset(offset);
    if (!lines.has(at.line) && lines.size < 10) lines.set(at.line, `${formatLocation(at)}: ${message}`);
  }
  throw new UsageError([...lines.values(), ...listOf(advice)].join("\n"));
}

type Fault = [offset: number, message: string];

/** What parses, and yet is not plain data: a repeated key, or an alias that leads nowhere or into itself. */
function findFaults(document: Document): Fault[] {
  const faults: Fault[] = [];
  const anchors = new Map<string, unknown>();
  let aliases = 0;
  visit(document, {
    Node(_key, node, ancestors) {
      const fault = (message: string, at: unknown = node) => void faults.push([startOf(at) ?? 0, message]);
      if (isAlias(node)) {
        const target = anchors.get(node.source);
        if (!target) fault("An unquoted * starts an alias, and this one has no anchor. Put the value in quotes.");
        else if (ancestors.some((ancestor) => ancestor === target)) fault("This alias contains itself. Remove it.");
        if (++aliases === MAX_ALIASES + 1) fault(`There are more than ${MAX_ALIASES} aliases. Use fewer.`);
      } else if (node.anchor) anchors.set(node.anchor, node);
      const keys = new Set<string>();
      for (const pair of isMap(node) ? node.items : []) {
        const key = keyOf(pair);
        if (key === undefined) fault("A key must be plain text. Put it in quotes.", pair.key);
        else if (keys.has(key) && key !== "<<") fault(`The key "${key}" is repeated. Keep one.`, pair.key);
        else keys.add(key);
      }
    },
  });
  return faults;
}

/** The plain data of a source, with its aliases followed. */
export function dataOf({ document, file }: Source): unknown {
  let values = 0;
  const measure = (value: unknown, depth: number): void => {
    if (++values > MAX_VALUES) throw new Error(`It expands to more than ${MAX_VALUES} values`);
    if (depth > MAX_DEPTH) throw new Error(`It is nested more than ${MAX_DEPTH} levels deep`);
    if (typeof value === "object" && value) for (const item of Object.values(value)) measure(item, depth + 1);
  };
  try {
    const data: unknown = document.toJS({ maxAliasCount: 10 * MAX_ALIASES });
    measure(data, 0);
    return data;
  } catch (error) {
    throw new UsageError(`${file}:1:1: ${(error as Error).message}. Simplify its aliases and nesting.`);
  }
}

export function keyOf({ key }: Pair): string | undefined {
  if (!isScalar(key)) return undefined;
  return typeof key.value === "symbol" ? "<<" : String(key.value);
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}

/** Every key of a map may be located, so a search for each would be quadratic. */
const pairsByKey = new WeakMap<object, Map<string | undefined, Pair[]>>();

/** The key and value of a step into a node, through aliases and merge keys. */
function stepInto(document: Document, from: unknown, step: Path[number]): { key: unknown; value: unknown } | undefined {
  const node = isAlias(from) ? from.resolve(document) : from;
  if (isSeq(node)) return { key: node.items[Number(step)], value: node.items[Number(step)] };
  if (!isMap(node)) return undefined;
  const pairs = pairsByKey.get(node) ?? groupBy(node.items, keyOf);
  pairsByKey.set(node, pairs);
  const own = pairs.get(String(step))?.[0];
  if (own) return own;
  const bases = (pairs.get("<<") ?? []).flatMap(({ value }) => (isSeq(value) ? value.items : [value]));
  return bases.map((base) => stepInto(document, base, step)).find(Boolean);
}

/** Where the last key or item of a path is written, or else the nearest one above it. */
export function locate({ document, locateOffset }: Source, path: Path): Location {
  let node: unknown = document.contents;
  let offset = startOf(node) ?? 0;
  for (const step of path) {
    const found = stepInto(document, node, step);
    if (!found) break;
    offset = startOf(found.key) ?? offset;
    node = found.value;
  }
  return locateOffset(offset);
}
