import { fieldsOf } from "../../../base/data.ts";
import type { JsonObject } from "../../../base/json.ts";

export const TASKS = "io.modelcontextprotocol/tasks";
export const APPS = "io.modelcontextprotocol/ui";
export const SKILLS = "io.modelcontextprotocol/skills";

/** Whether a server's capabilities declare an extension. */
export function hasExtension(capabilities: unknown, id: string): boolean {
  return Boolean(fieldsOf(fieldsOf(capabilities).extensions)[id]);
}

/** Those of a server's extensions that maitre speaks. */
export function knownExtensions(capabilities: unknown): JsonObject {
  return Object.fromEntries([TASKS, SKILLS].filter((id) => hasExtension(capabilities, id)).map((id) => [id, {}]));
}
