import { fieldsOf } from "../base/data.ts";
import type { JsonObject } from "../base/json.ts";
import type { Tool } from "../core/tool.ts";
import { inferKind, wordsOf } from "./rules/kinds/reading.ts";
import { propertiesOf } from "./rules/rule-input.ts";

const SAVING_NAME = /^(out|output|save)$/;
const SAVING_DESCRIPTION = /(^|\. |\bto )(save|write)\b|\bbe (saved|written)\b/i;

/**
 * Whether a call gives its tool a path to save to. A browser marks a screenshot as read-only because the page stays
 * as it is, and yet overwrites the file that the call names.
 */
export function savesFile(tool: Tool, args: JsonObject): boolean {
  return Object.entries(propertiesOf(tool)).some(([name, schema]) => {
    const value = args[name];
    if (typeof value !== "string" || value === "" || inferKind(name) !== "path") return false;
    return SAVING_NAME.test(wordsOf(name)[0] ?? "") || SAVING_DESCRIPTION.test(String(fieldsOf(schema).description));
  });
}
