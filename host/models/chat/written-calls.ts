import { isObject, type JsonObject } from "../../core/content.ts";
import { parseObject } from "../json.ts";

const [OPEN, CLOSE] = ["<tool_call>", "</tool_call>"];

interface WrittenCall {
  name: string;
  arguments: JsonObject;
}

/**
 * Finds calls that a model wrote as text, because its server did not parse them: `<tool_call>` tags that end the
 * reply, or a reply that is nothing but one call. A call that is quoted in the middle of a reply is left alone.
 */
export function writtenCalls(text: string): { before: string; calls: WrittenCall[] } {
  let before = text.trim();
  const calls: WrittenCall[] = [];
  while (before.endsWith(CLOSE) && before.includes(OPEN)) {
    const start = before.lastIndexOf(OPEN);
    const inside = before.slice(start + OPEN.length, -CLOSE.length);
    const call = jsonCall(inside) ?? xmlCall(inside);
    if (!call) break;
    calls.unshift(call);
    before = before.slice(0, start).trimEnd();
  }
  const alone = calls.length === 0 && jsonCall(before.replace(/^```(json)?|```$/g, ""));
  return alone ? { before: "", calls: [alone] } : { before, calls };
}

function jsonCall(text: string): WrittenCall | undefined {
  const { name, arguments: given, parameters } = parseObject(text) ?? {};
  const input = typeof given === "string" ? parseObject(given) : (given ?? parameters);
  return typeof name === "string" && isObject(input) ? { name, arguments: input } : undefined;
}

/** Qwen's form, in which every value is text. */
function xmlCall(text: string): WrittenCall | undefined {
  const name = /^\s*<function=([^>\s]+)>/.exec(text)?.[1];
  const parameters = text.split("</parameter>").slice(0, -1);
  const entries = parameters.flatMap((parameter) => {
    const [, key, value] = /<parameter=([^<>\s]+)>\n?(.*?)\n?$/s.exec(parameter) ?? [];
    return key ? [[key, value]] : [];
  });
  return name ? { name, arguments: Object.fromEntries(entries) } : undefined;
}
