import { stripVTControlCharacters } from "node:util";
import { isObject, type JsonObject, parseJson, stringifyJson } from "../../../base/json.ts";
import { type Part, textPart } from "../../../core/content.ts";
import type { ToolResult } from "../../../core/tool.ts";
import type { ServerContext } from "../server-context.ts";
import { toParts } from "./blocks.ts";
import { claimedLabels } from "./labels.ts";

/** How many values of structured content are looked for in the text, to tell whether the two say the same. */
const SAMPLED_VALUES = 40;
const PROTOCOL_FIELDS = ["content", "structuredContent", "isError", "is_error", "resultType", "_meta"];

/** The result of `tools/call`, however loosely it keeps to the protocol. */
export async function toToolResult(raw: JsonObject, { server, config }: ServerContext): Promise<ToolResult> {
  const bundled = server.transport.type === "builtin";
  const blocks = [raw.content ?? raw.toolResult ?? []].flat();
  const content = await toParts(blocks, config.stateFolder);
  const structured = raw.structuredContent ?? (blocks.length === 0 ? ownFields(raw) : undefined);
  // A bundled server's text is all that it means the model to see.
  if (structured !== undefined && (content.length === 0 || !(bundled || repeats(structured, blocks)))) {
    content.push(textPart(stringifyJson(structured)));
  }
  const isError = String(raw.isError ?? raw.is_error) === "true";
  // An error is often coloured for a terminal. Any other result may be a file's exact text, and stays as it is.
  for (const part of isError && !bundled ? content : [])
    if (part.type === "text") part.text = stripVTControlCharacters(part.text);
  const { "maitre/keep": keep, "maitre/lines": lines } =
    bundled && isObject(raw._meta) ? raw._meta : ({} as JsonObject);
  const [page] = content;
  if (isObject(lines) && page?.type === "text") page.lines = { first: Number(lines.first), count: Number(lines.count) };
  return {
    content: orElse(content, isError ? "(The tool failed, and gave no reason.)" : "(The tool gave no output.)"),
    ...(isError && { isError }),
    ...(structured !== undefined && { structured }),
    ...(typeof keep === "string" && { keep }),
    ...claimedLabels(raw),
  };
}

/** What a server that ignores the form of a result has put in its place, if anything. */
function ownFields(raw: JsonObject): JsonObject | undefined {
  const fields = Object.entries(raw).filter(([key]) => !PROTOCOL_FIELDS.includes(key));
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

/** The result of `resources/read`. */
export async function resourceParts({ contents }: JsonObject, { config }: ServerContext): Promise<Part[]> {
  const items = [contents ?? []].flat();
  const [only] = items;
  // The caller knows what it asked for, so a lone text needs no heading.
  const blocks =
    items.length === 1 && isObject(only) && typeof only.text === "string"
      ? [only.text]
      : items.map((resource) => ({ type: "resource", resource }));
  return orElse(await toParts(blocks, config.stateFolder), "(The resource is empty.)");
}

/** The result of `prompts/get`, as one message of the user's. Roles are named only if it has an assistant's. */
export async function promptParts({ messages }: JsonObject, { config }: ServerContext): Promise<Part[]> {
  const turns = [messages ?? []].flat().filter(isObject);
  const dialogue = turns.some(({ role }) => role === "assistant");
  const blocks = turns.flatMap(({ role, content }) => [dialogue ? `[${role}]` : "", content].flat());
  return orElse(await toParts(blocks, config.stateFolder), "(The prompt is empty.)");
}

function orElse(parts: Part[], placeholder: string): Part[] {
  return parts.length > 0 ? parts : [textPart(placeholder)];
}

/** Whether the blocks already hold the structured content's values, plainly or as JSON. */
function repeats(structured: unknown, blocks: unknown[]): boolean {
  const said = values(blocks, 1000);
  const missing = (wanted: string[], texts: string[]) =>
    wanted.filter((value) => !texts.some((text) => text.includes(value.slice(0, 200))));
  const unsaid = missing(values(structured, SAMPLED_VALUES), said);
  return unsaid.length === 0 || missing(unsaid, said.flatMap(valuesInJson)).length === 0;
}

function valuesInJson(text: string): string[] {
  return values(parseJson(text) ?? null, 100 * SAMPLED_VALUES);
}

/** The first strings, numbers and booleans in a JSON value. */
function values(value: unknown, limit: number, found: string[] = []): string[] {
  if (value !== null && !isObject(value) && !Array.isArray(value)) found.push(String(value));
  else {
    for (const item of Array.isArray(value) ? value : Object.values(value ?? {})) {
      if (found.length >= limit) break;
      values(item, limit, found);
    }
  }
  return found;
}
