import { isObject, type JsonObject, parseJson } from "../../../base/json.ts";
import { parseObject } from "../json.ts";

const [OPEN, CLOSE] = ["<tool_call>", "</tool_call>"];

interface WrittenCall {
  name: string;
  arguments: JsonObject;
}

/**
 * Finds calls that a model wrote as text, because its server did not parse them: tagged calls that end the
 * reply, or a reply that is nothing but calls. A call that is quoted in the middle of a reply is left alone.
 */
export function writtenCalls(text: string): { before: string; calls: WrittenCall[] } {
  let before = text.trim();
  const calls: WrittenCall[] = [];
  for (let last = lastTagged(before); last; last = lastTagged(before)) {
    calls.unshift(...last.calls);
    before = before.slice(0, last.start).trimEnd();
  }
  const alone = calls.length === 0 && untagged(before);
  return alone ? { before: "", calls: alone } : { before, calls };
}

/** A server may swallow the closing tag as a stop word, and Qwen often leaves out the opening one. */
function lastTagged(text: string): { start: number; calls: WrittenCall[] } | undefined {
  const inside = text.endsWith(CLOSE) ? text.slice(0, -CLOSE.length).trimEnd() : text;
  const isXml = inside.endsWith("</function>");
  const at = inside.lastIndexOf(isXml ? "<function=" : OPEN);
  if (at === -1) return undefined;
  // SmolLM2 puts a list of calls in one pair of tags.
  const listed = () => [parseJson(inside.slice(at + OPEN.length))].flat().map(taggedCall);
  const calls = allValid(isXml ? [xmlCall(inside.slice(at))] : listed());
  const lead = inside.slice(0, at).trimEnd();
  return calls && { calls, start: isXml && lead.endsWith(OPEN) ? lead.length - OPEN.length : at };
}

/** One JSON call or a list of them, perhaps in a fence or after Mistral's or Llama's marker. */
function untagged(text: string): WrittenCall[] | undefined {
  const json = text.replace(/^(```(json)?|\[TOOL_CALLS\]|<\|python_tag\|>)|```$/g, "");
  return allValid([parseJson(json)].flat().map(jsonCall));
}

function allValid(calls: (WrittenCall | undefined)[]): WrittenCall[] | undefined {
  return calls.length > 0 && calls.every((call) => call !== undefined) ? calls : undefined;
}

/** Inside tags, a name alone is a call. Any other key may be an argument in the wrong place. */
function taggedCall(value: unknown): WrittenCall | undefined {
  return jsonCall(isObject(value) && Object.keys(value).length === 1 ? { ...value, arguments: {} } : value);
}

function jsonCall(value: unknown): WrittenCall | undefined {
  if (!isObject(value)) return undefined;
  const given = value.parameters ?? value.arguments;
  const input = typeof given === "string" ? parseObject(given) : given;
  return typeof value.name === "string" && isObject(input) ? { name: value.name, arguments: input } : undefined;
}

/** Qwen's form, in which every value is text. A tag too few or too many would lose an argument, or a part of one. */
function xmlCall(text: string): WrittenCall | undefined {
  const [, name, inside = ""] = /^<function=([^>\s]+)>(.*)<\/function>$/s.exec(text) ?? [];
  const parameters = inside.split("</parameter>");
  if (!name || parameters.pop()?.trim()) return undefined;
  const entries = parameters.map((parameter) => {
    const [, key, value = ""] = /^\s*<parameter=([^<>\s]+)>\n?(.*?)\n?$/s.exec(parameter) ?? [];
    return [key, value] as const;
  });
  const isSound = entries.every(([key, value]) => key && !value.includes("<parameter="));
  return isSound ? { name, arguments: Object.fromEntries(entries) } : undefined;
}
