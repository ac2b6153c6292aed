import { MEGABYTE } from "../base/units.ts";
import { isStored, type LoggedPart, textPart } from "./content.ts";
import type { CompactionEntry } from "./entries.ts";
import { sentFiles } from "./files.ts";
import type { HistoryItem } from "./state.ts";

type Cleared = NonNullable<CompactionEntry["files"]>;

/** The Messages API takes 100 files and 32 MB, of which base64 makes four bytes for every three. */
const MAX_FILES = 100;
const MAX_BYTES = 22 * MEGABYTE;
/** Each turn sends every file again, so results' images go sooner than they must. */
const MAX_RESULT_BYTES = 9 * MEGABYTE;
/** Each compaction costs the cache, so it cuts to this share of a limit. */
const KEPT_SHARE = 0.25;

/** What old files must leave the conversation, if there are too many for one request. None goes before it was seen. */
export function planFileClearing(history: readonly HistoryItem[]): Cleared | undefined {
  const holders = history.filter(hasFiles);
  if (holders.length === 0) return undefined;
  const results = holders.filter((item) => item.type === "round");
  if (load(holders, MAX_BYTES) <= 1 && load(results, MAX_RESULT_BYTES) <= 1) return undefined;
  const unseen = history.findLast((item) => item.type === "round")?.seq ?? 0;
  const cutIn = (items: HistoryItem[], bytes: number) => {
    let used = 0;
    const lastOld = items.findLast((item) => {
      used += load([item], bytes);
      return used > KEPT_SHARE && item.seq < unseen;
    });
    return lastOld ? lastOld.seq + 1 : 0;
  };
  const cleared = { results: cutIn(results, MAX_RESULT_BYTES), messages: 0 };
  const isTooMuch = () => load(clearFiles(holders, cleared), MAX_BYTES) > 1;
  if (isTooMuch() && results.some(({ seq }) => seq < unseen)) cleared.results = unseen;
  // What the user attached goes last.
  const messages = holders.filter((item) => item.type === "input");
  if (isTooMuch()) cleared.messages = cutIn(messages, MAX_BYTES);
  return cleared.results + cleared.messages > 0 ? cleared : undefined;
}

export function clearFiles(history: readonly HistoryItem[], { results, messages }: Cleared): HistoryItem[] {
  return history.map((item) => {
    if (item.seq >= (item.type === "input" ? messages : results) || !hasFiles(item)) return item;
    if (item.type === "input") return { ...item, parts: withNotes(item.parts) };
    const calls = item.calls.map(({ block, state }) => {
      const finished = state.finished && { ...state.finished, content: withNotes(state.finished.content) };
      return { block, state: { ...state, finished } };
    });
    return { ...item, calls };
  });
}

export function partsIn(item: HistoryItem): LoggedPart[] {
  return item.type === "input" ? item.parts : item.calls.flatMap(({ state }) => state.finished?.content ?? []);
}

export function hasFiles(item: HistoryItem): boolean {
  if (item.type === "input") return item.parts.some(isStored);
  return item.calls.some(({ state }) => state.finished?.content.some(isStored));
}

/** The share of a request that these items' files take, by their number or by their size. */
function load(items: HistoryItem[], bytes: number): number {
  const files = sentFiles(items.flatMap(partsIn));
  return Math.max(files.length / MAX_FILES, files.reduce((sum, file) => sum + file.bytes, 0) / bytes);
}

function withNotes(parts: LoggedPart[]): LoggedPart[] {
  return parts.map((part) =>
    isStored(part) ? textPart(`[${part.name ?? "An image"} was cleared to save room.]`) : part,
  );
}
