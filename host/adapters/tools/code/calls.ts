import { clip } from "../../../base/clip.ts";
import { isObject, parseJsonOrThrow, stringifyJson } from "../../../base/json.ts";
import { textOf } from "../../../core/content.ts";
import { type CallContext, errorResult, type Halt, type ToolResult } from "../../../core/tool.ts";
import type { CallOutcome, CallRequest } from "./protocol.ts";

const LISTED_CALLS = 20;
const SAMPLE_BYTES = 800;
/** The note with which a bundled server ends a page, before any other notes, or marks the gap in a command's output. */
const PARTIAL =
  /\n\[([^\n]{0,200}For more, use offset \d[^\n]{0,40})\](?:\n\[[^\n]*\]){0,3}$|\n\[(\d+ bytes left out[^\n]{0,200})\]\n/;

/** What is remembered of a call, so that its whole result can be let go. */
export interface MadeCall {
  summary: string;
  /** The start and the end of what the script was given, unless that was an error. */
  sample?: string;
  halt?: Halt;
}

/** Makes a script's call through the gate. The script gets no answer to one that halts the run. */
export async function makeCall(
  { id, name, json }: CallRequest,
  context: CallContext,
  answer: (outcome: CallOutcome) => void,
): Promise<MadeCall> {
  const args: unknown = json.startsWith("{") ? parseJsonOrThrow(json) : undefined;
  const result = isObject(args)
    ? await context.call(name, args)
    : errorResult(`${name} takes one object of named arguments.`);
  const { content, structured, isError = false, halt } = result;
  const text = isError || structured === undefined ? textOf(content) : stringifyJson(structured);
  // A script cannot read a note, and would count or search a part as if it were the whole.
  const asksForPage = isObject(args) && ("offset" in args || "limit" in args);
  const [, page, gap] = (!isError && !asksForPage && PARTIAL.exec(text)) || [];
  const remedy = page
    ? "To take it page by page, give an offset from the first call on."
    : "Or filter it in the command.";
  const partial = (page ?? gap) && `${name} ran, but gave only a part of its result. ${page ?? gap} ${remedy}`;
  if (!halt) answer({ id, isError: isError || Boolean(partial), text: partial ?? text });
  // A slice would keep the whole text alive, and a copy does not.
  const sample = isError || partial ? undefined : Buffer.from(`${name}: ${clip(text, SAMPLE_BYTES)}`).toString();
  return { sample, summary: `${clip(name, 80)} ${clip(json, 120)}: ${isError ? "failed" : "done"}`, halt };
}

/** A failed script may have changed things, so the model is told what it had done, and shown the data that it last got. */
export function failureResult(reason: string, calls: readonly MadeCall[]): ToolResult {
  const listed = calls.slice(-LISTED_CALLS).map(({ summary }) => `- ${summary}`);
  const last = calls.length > listed.length ? `, of which the last ${listed.length}` : "";
  const account = calls.length === 0 ? ["It made no calls."] : [`Calls made: ${calls.length}${last}:`, ...listed];
  const sample = calls.findLast((call) => call.sample)?.sample;
  if (sample) account.push(`The last result, from ${sample}`);
  const halt = calls.find((call) => call.halt)?.halt;
  return { ...errorResult([`The script failed. ${reason}`, ...account].join("\n")), ...(halt && { halt }) };
}
