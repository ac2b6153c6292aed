import { isObject, type JsonObject } from "./json.ts";

/** The keys and indexes that lead from the top of a document to one value. */
export type Path = readonly (string | number)[];

export function fieldsOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** A list as it is, one value as a list of one, and nothing as an empty list. */
export function listOf<Item>(value: Item | Item[] | null | undefined): Item[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

export function mapValues<From, To>(
  fields: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, change(value, key)]));
}

/** A copy of plain data in which every string value, but no key, has been changed. */
export function mapStrings(value: unknown, change: (text: string, path: Path) => string, path: Path = []): unknown {
  if (typeof value === "string") return change(value, path);
  if (Array.isArray(value)) return value.map((item, index) => mapStrings(item, change, [...path, index]));
  return isObject(value) ? mapValues(value, (item, key) => mapStrings(item, change, [...path, key])) : value;
}

/** Without the keys that have no value, so that `args:` with nothing after it means what no `args` does. */
export function withoutEmpty(fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== undefined));
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return groups;
}

/** The value for a key, which is made at first use and is then the same object for as long as the key lives. */
export function remember<Key extends object, Value>(
  known: WeakMap<Key, Value>,
  key: Key,
  make: (key: Key) => Value,
): Value {
  const value = known.get(key) ?? make(key);
  known.set(key, value);
  return value;
}
