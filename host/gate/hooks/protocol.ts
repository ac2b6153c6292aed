import { didYouMean } from "../../base/did-you-mean.ts";
import { isObject, type JsonObject, parseJsonOrThrow } from "../../base/json.ts";
import { type Part, textOf, textPart } from "../../core/content.ts";
import type { HookInput, HookOutcome } from "../../core/policy.ts";
import type { ToolResult } from "../../core/tool.ts";

const REWRITABLE: Partial<Record<HookInput["event"], string[]>> = { beforeTool: ["arguments"], afterTool: ["result"] };

/** What a hook reads on stdin. */
export function inputFor(hookInput: HookInput): JsonObject {
  const common = { event: hookInput.event, session: hookInput.session };
  if (hookInput.event === "prompt") return { ...common, prompt: textOf(hookInput.prompt) };
  if (hookInput.event === "stop") return { ...common, text: hookInput.text, blocked: hookInput.blocked };
  if (hookInput.event === "question") return { ...common, ...hookInput.details };
  if (!("tool" in hookInput)) return common;
  const { name, origin } = hookInput.tool;
  const call = { ...common, server: origin?.server ?? null, tool: name, arguments: hookInput.arguments };
  if (hookInput.event === "beforeTool") return call;
  const content = hookInput.result.content.map((part) => (part.type === "text" ? textPart(part.text) : part));
  return { ...call, result: { content, isError: hookInput.result.isError === true } };
}

/** What a hook printed, as an outcome. Plain text means nothing. JSON that cannot be acted on throws. */
export function readReply(stdout: string, hookInput: HookInput): HookOutcome | undefined {
  if (!stdout.trimStart().startsWith("{")) {
    // To pass over a reply behind a banner, such as npm's, would let through what the hook meant to change.
    if (!/^\{\s*"(arguments|result|context|stop)"\s*:/m.test(stdout)) return undefined;
    throw new Error("it printed other text before its JSON. Send that text to stderr");
  }
  const reply = parse(stdout);
  const known = [...(REWRITABLE[hookInput.event] ?? []), "context", "stop"];
  // A hook may print its input back, changed or not.
  const echoed = Object.keys(inputFor(hookInput));
  const unknown = Object.keys(reply).find((key) => !known.includes(key) && !echoed.includes(key));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, known) || " To block, exit with 2.";
    throw new Error(`it printed the key "${unknown}", but may print only ${known.join(", ")}.${hint}`);
  }
  const outcome: HookOutcome = {};
  for (const key of ["context", "stop"] as const) {
    const value = reply[key] ?? undefined;
    if (typeof value === "string") outcome[key] = value;
    else if (value !== undefined) throw new Error(`the "${key}" that it printed must be a string`);
  }
  if (hookInput.event === "beforeTool" && "arguments" in reply) {
    if (!isObject(reply.arguments)) throw new Error('the "arguments" that it printed must be an object');
    outcome.arguments = reply.arguments;
  }
  if (hookInput.event === "afterTool" && "result" in reply) outcome.result = rewritten(hookInput.result, reply.result);
  return outcome;
}

function parse(stdout: string): JsonObject {
  try {
    return parseJsonOrThrow(stdout.trim()) as JsonObject;
  } catch {
    // The parser's own message would quote the output, which may be the very result that the hook was to withhold.
    throw new Error('what it printed starts with "{", but is not one JSON object');
  }
}

/** The structured form is dropped, since it would still hold what the hook took out. */
function rewritten({ structured: _, ...original }: ToolResult, value: unknown): ToolResult {
  const { content, isError }: JsonObject = isObject(value) ? value : { content: value };
  const parts = typeof content === "string" ? [textPart(content)] : content;
  if (!Array.isArray(parts) || !parts.every(isPart)) {
    throw new Error('the "result" that it printed must be a string, or { content, isError } as it was given');
  }
  return { ...original, content: parts, ...(typeof isError === "boolean" && { isError }) };
}

function isPart(part: unknown): part is Part {
  if (!isObject(part)) return false;
  const has = (...keys: string[]) => keys.every((key) => typeof part[key] === "string");
  if (part.type === "document") return part.mediaType === "application/pdf" && has("data", "name");
  return part.type === "image" ? has("mediaType", "data") : part.type === "text" && has("text");
}
