import { oneLine, shorten } from "../base/clip.ts";
import { type JsonObject, stringifyJson } from "../base/json.ts";
import { count } from "../base/units.ts";
import type { Event, RunResult } from "../core/events.ts";
import { promptTokens, type Spend } from "../core/usage.ts";

export const SCRIPTED = "The model is scripted: its replies are fixed, and its calls are real.";

export function formatTokens(tokens: number): string {
  if (tokens < 1000) return String(tokens);
  return tokens < 1e6 ? `${(tokens / 1000).toFixed(1)}k` : `${(tokens / 1e6).toFixed(2)}M`;
}

export function formatCost(cost: number | null): string {
  return cost === null ? "cost unknown" : `$${cost.toFixed(cost >= 1 || cost === 0 ? 2 : 4)}`;
}

export function formatSeconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)}s`;
}

/** The local date and time. */
export function formatMinute(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export function describeSpend({ usage, cost }: Spend): string {
  const cached = usage.cacheRead > 0 ? ` (${formatTokens(usage.cacheRead)} cached)` : "";
  return `${formatTokens(promptTokens(usage))} in${cached}, ${formatTokens(usage.output)} out · ${formatCost(cost)}`;
}

export function costLine(result: RunResult): string {
  const { turns, durationMs, session } = result;
  return [count(turns, "turn"), describeSpend(result), formatSeconds(durationMs), `session ${session}`].join(" · ");
}

/** The spaces within a value are kept, since they matter in a command or a pattern. */
export function describeCall(tool: string, args: JsonObject): string {
  const pairs = Object.entries(args).map(([key, value]) => `${oneLine(key, 80)}=${shorten(stringifyJson(value), 80)}`);
  return shorten(
    [oneLine(tool, 160), ...pairs]
      .join(" ")
      .replace(/[^\S ]/g, " ")
      .trim(),
    160,
  );
}

export function describeRetry({ message, delayMs, attempt, fallback }: Extract<Event, { type: "retry" }>): string {
  if (fallback) return `${message}\nFalling back to ${fallback}.`;
  return `${message} Retry ${attempt}${delayMs > 0 ? ` in ${formatSeconds(delayMs)}` : ""}.`;
}

export function describeCompaction({ tier, before, after }: Extract<Event, { type: "compaction" }>): string {
  const how = { stubs: "cleared old results", summary: "summarised old turns", messages: "cut long messages" }[tier];
  return `Compacted from ${formatTokens(before)} to ${formatTokens(after)} tokens (${how}).`;
}
