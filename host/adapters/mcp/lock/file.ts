import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import type { ServerConfig } from "../../../../config/types.ts";
import { fieldsOf } from "../../../base/data.ts";
import { codeOf, messageOf, UsageError } from "../../../base/errors.ts";
import { isObject, type JsonObject, parseJsonOrThrow, stringifyJson } from "../../../base/json.ts";
import { readDefinitions, type ServerManifest, type ToolDefinition } from "../manifest.ts";
import type { SkillDefinition } from "../skills/entries.ts";

const LOCK_VERSION = 1;
const MAX_BYTES = 64 * 1024 * 1024;

/** A server as it was when it was locked. */
export interface Pin extends ServerManifest {
  /** A digest of its `command`, `args` and `url` as written, which may hold a secret. */
  source: string;
}

/** The pins by server name. */
export type Lock = ReadonlyMap<string, Pin>;

export function sourceOf({ written: { command, args, url } }: ServerConfig): string {
  const hash = createHash("sha256");
  hash.update(stringifyJson([command, args ?? [], url]));
  return `sha256:${hash.digest("hex").slice(0, 16)}`;
}

/** `undefined` if there is no such file. One that cannot be read is an error, since it would pin nothing. */
export function readLock(file: string | undefined): Lock | undefined {
  if (file === undefined) return undefined;
  try {
    if (statSync(file).size > MAX_BYTES) throw new Error(`it is over ${MAX_BYTES / 1024 / 1024} MB`);
    return parseLock(readFileSync(file, "utf8"));
  } catch (error) {
    // While a sandboxed program runs, an empty folder stands in the place of a missing lock file.
    if (codeOf(error) === "ENOENT" || codeOf(error) === "EISDIR") return undefined;
    throw new UsageError(`Cannot read the lock file ${file}: ${messageOf(error)}. Restore it, or run: maitre lock`);
  }
}

function parseLock(text: string): Lock {
  const lock: unknown = parseJsonOrThrow(text.replace(/^\uFEFF/, ""));
  if (!isObject(lock) || typeof lock.version !== "number") throw new Error("it has no version");
  if (lock.version !== LOCK_VERSION) {
    throw new Error(`it has version ${lock.version}, and this maitre reads version ${LOCK_VERSION}`);
  }
  if (!isObject(lock.servers)) throw new Error("it has no servers");
  return new Map(Object.entries(lock.servers).map(([name, entry]) => [name, parsePin(name, entry)]));
}

function parsePin(name: string, entry: unknown): Pin {
  const { source } = fieldsOf(entry);
  return typeof source === "string" ? { source, ...parseManifest(name, entry) } : throwDamaged(name);
}

function throwDamaged(name: string): never {
  throw new Error(`its entry for "${name}" is damaged`);
}

/** Reads a manifest as the lock file and the cache hold it. */
export function parseManifest(name: string, entry: unknown): ServerManifest {
  const damaged = () => throwDamaged(name);
  const { era, capabilities, instructions, tools, skills } = fieldsOf(entry);
  if (!Array.isArray(capabilities) || !Array.isArray(tools)) return damaged();
  return {
    era: era === "modern" ? era : "legacy",
    capabilities: capabilities.map(String),
    instructions: joined(instructions),
    tools: readDefinitions(
      tools.map((tool) => isObject(tool) && { ...tool, description: joined(tool.description) }),
      damaged,
    ),
    ...(skills !== undefined && { skills: Array.isArray(skills) && skills.every(isSkill) ? skills : damaged() }),
  };
}

function isSkill(value: unknown): value is SkillDefinition {
  return isObject(value) && ["name", "description", "uri", "digest"].every((key) => typeof value[key] === "string");
}

/** JSON with one value a line and servers in the order of their names, so that a change is a small diff. */
export function formatLock(lock: Lock): string {
  const servers = [...lock]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, { apps: _, ...pin }]) => [
      name,
      { ...pin, instructions: inLines(pin.instructions), tools: pin.tools.map(asWritten) },
    ]);
  return `${stringifyJson({ version: LOCK_VERSION, servers: Object.fromEntries(servers) }, null, 2)}\n`;
}

/** A tool as the file and a diff show it. */
export function asWritten(tool: ToolDefinition): JsonObject {
  return { ...tool, description: inLines(tool.description) };
}

/** A text of several lines is written as a list of them, where one that changes stands out. */
function inLines(text: string | undefined): string | string[] | undefined {
  return text?.includes("\n") ? text.split("\n") : text;
}

function joined(written: unknown): string | undefined {
  if (Array.isArray(written)) return written.join("\n");
  return typeof written === "string" ? written : undefined;
}
