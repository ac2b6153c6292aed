import { createHash } from "node:crypto";
import { UsageError } from "../../base/errors.ts";
import { isObject, parseJson } from "../../base/json.ts";
import { type Entry, LOG_VERSION } from "../../core/entries.ts";
import { DamagedLogError } from "../../core/log.ts";

/** The fields without which an entry of each type cannot be folded. */
const FIELDS: Record<Entry["type"], string[]> = {
  session: ["version", "id", "workspace"],
  run: ["flags"],
  mode: ["mode"],
  settings: ["system", "tools"],
  input: ["source", "parts"],
  reply: ["blocks", "stop", "usage", "model"],
  retry: ["kind"],
  decision: ["call", "verdict", "arguments"],
  question: ["call", "question"],
  answer: ["call", "answer"],
  grant: ["grant"],
  flow: [],
  started: ["call", "tool", "readOnly"],
  task: ["call", "id"],
  finished: ["call", "status", "content"],
  compaction: ["upTo", "after"],
  stop: ["reason"],
};

/** The entry that a stored text holds, or `undefined` if it is not JSON. `where` names the place for an error. */
export function parseEntry(text: string, seq: number, where: string): Entry | undefined {
  const value = parseJson(text);
  if (value === undefined) return undefined;
  if (!isObject(value)) throw damage(where, "it is not an entry");
  if (seq === 0 && Number(value.version) > LOG_VERSION) {
    throw new UsageError(
      `${where} has format version ${value.version}, from a newer maitre. Upgrade maitre to open it.`,
    );
  }
  if (value.seq !== seq) throw damage(where, `entry ${seq} is missing`);
  if (!Object.hasOwn(FIELDS, String(value.type)) || (seq === 0) !== (value.type === "session")) {
    throw damage(where, `it has the type ${JSON.stringify(value.type)}`);
  }
  const entry = value as unknown as Entry;
  const missing = FIELDS[entry.type].find((field) => value[field] === undefined || value[field] === null);
  if (missing) throw damage(where, `it lacks "${missing}"`);
  return entry;
}

export function damage(where: string, what: string): DamagedLogError {
  return new DamagedLogError(
    `${where} is damaged: ${what}. It was left as it is. Restore it from a copy, or start a new session.`,
  );
}

export function checkSessionId(id: string): string {
  if (/^\w[\w.-]{0,199}$/.test(id)) return id;
  throw new UsageError(`"${id}" is not a session id. Run maitre sessions to list them.`);
}

/** A file's name comes from a log, and must lead nowhere else. */
export function isFileName(name: string): boolean {
  return /^[\da-f]{64}\.[a-z]{1,5}$/.test(name);
}

export function matchesName(bytes: Uint8Array, name: string): boolean {
  return name.startsWith(createHash("sha256").update(bytes).digest("hex"));
}
