import { oneLine } from "../base/clip.ts";
import { textOf, textPart } from "./content.ts";
import type { CompactionEntry } from "./entries.ts";
import { clearFiles } from "./file-limits.ts";
import { historyTokens, itemTokens, replyText, settingsTokens } from "./history.ts";
import { chooseMessageSize, longMessageSizes, shortenMessages, shortenPaste } from "./long-messages.ts";
import type { HistoryItem, Input, Round, State } from "./state.ts";
import { partsTokens } from "./tokens.ts";

type Cut = Pick<CompactionEntry, "upTo" | "summary" | "released" | "shorten" | "files">;

export interface CompactionPlan extends Omit<Cut, "summary"> {
  tier: "stubs" | "summary" | "messages";
}

/** A result this small is no larger than its stub. */
const STUB_TOKENS = 120;
/** Shares of the conversation's room: the recent rounds that stay whole, and the size to compact down to. */
const RECENT_SHARE = 0.25;
const TARGET_SHARE = 0.6;
/** Each compaction costs the cache, so one that frees less than this share of the prompt waits until it must. */
const WORTHWHILE_SHARE = 0.25;
const SUMMARY_TOKENS = 1000;
/** The largest share of the window that kept results, such as skills, may take. */
const KEPT_SHARE = 0.4;
/** Long messages that take more than this share of the prompt are cut before any round is. */
const MESSAGES_SHARE = 0.6;
/** What an old message keeps of its text, in tokens, once it is answered and while it is still being worked on. */
const PASTE_TOKENS = { answered: 1000, open: 8000 };
const ANSWER_BYTES = 200;

/** The history after a cut. Rounds go or stay whole, so a call is never split from its result. */
export function compactHistory(
  { history, kept }: State,
  { upTo, summary, released, shorten, files }: Cut,
): HistoryItem[] {
  if (files) return clearFiles(history, files);
  if (shorten) return shortenMessages(history, shorten);
  const answers = history.map((item, index) => answeredMark(item, history[index + 1]));
  const lastAnswer = answers.findLastIndex(Boolean);
  const older = history
    .filter((item) => item.seq < upTo)
    .map((item, index) => shortenPaste(item, index < lastAnswer ? PASTE_TOKENS.answered : PASTE_TOKENS.open));
  const newer = history.slice(older.length);
  const keptResults = [...kept].flatMap(([key, result]) => (released?.includes(key) ? [] : result));
  if (summary === undefined) {
    const keep = new Set(keptResults.map((result) => result.call));
    return [...older.map((item) => (item.type === "round" ? withStubs(item, keep) : item)), ...newer];
  }
  const memory = history.findLast((item) => item.type === "input" && item.source === "memory");
  const verbatim = older.flatMap((item, index) =>
    item === memory || (item.type === "input" && (item.source === "user" || item.source === "dropped"))
      ? item
      : (answers[index] ?? []),
  );
  const stillShown = new Set(newer.flatMap((item) => (item.type === "round" ? item.calls : [])).map((c) => c.block.id));
  const parts = [
    textPart(
      `The work so far was summarised to save room. The user's messages above are their own words.\n\n${summary}`,
    ),
    ...keptResults
      .filter((result) => !stillShown.has(result.call))
      .map((result) => textPart(`The latest result of ${result.tool}:\n${textOf(result.content)}`)),
  ];
  return [...verbatim, { type: "input", seq: upTo - 1, source: "summary", parts }, ...newer];
}

/** What stays of a reply that ended a request. Without it, every request would read as open after a summary. */
function answeredMark(item: HistoryItem, next: HistoryItem | undefined): Input | undefined {
  if (item.type === "input") return item.source === "answered" ? item : undefined;
  const answer = item.reply.stop === "end" && item.calls.length === 0 && oneLine(replyText(item.reply), ANSWER_BYTES);
  if (!answer || (next?.type === "input" && next.stopHook !== undefined)) return undefined;
  const text = `[You have answered the above, so do not start on it again. Your reply began: ${answer}]`;
  return { type: "input", seq: item.seq, source: "answered", parts: [textPart(text)] };
}

function withStubs(round: Round, keep: Set<string>): Round {
  const calls = round.calls.map(({ block, state }) => {
    const { finished } = state;
    if (!finished || keep.has(block.id) || partsTokens(finished.content) <= STUB_TOKENS) return { block, state };
    const start = oneLine(textOf(finished.content), 100);
    const stub = `${start}\n[The rest was cleared to save room. Use read_result {"id":"${block.id}"} to read it.]`;
    return { block, state: { ...state, finished: { ...finished, content: [textPart(stub)] } } };
  });
  return { ...round, calls };
}

/** The prompt's size after a cut: an estimate, corrected by how far the service's own figure is from ours. */
export function tokensAfter(state: State, cut: Cut): number {
  const fixed = settingsTokens(state.settings);
  const scale = state.tokens / (fixed + historyTokens(state.history));
  return Math.round((fixed + historyTokens(compactHistory(state, cut))) * scale);
}

/**
 * The cheapest cut that takes the prompt well below `compactAt`, or nothing when none would help.
 * Only an `urgent` one touches the last round, whose results the model has yet to see.
 */
export function planCompaction(
  state: State,
  { compactAt, window }: { compactAt: number; window: number },
  urgent: boolean,
): CompactionPlan | undefined {
  const rounds = state.history.filter((item) => item.type === "round");
  const lastRound = rounds.at(-1);
  if (!lastRound) return undefined;
  const settings = settingsTokens(state.settings);
  const total = settings + historyTokens(state.history);
  const released = keysOverBudget(state.kept, window * KEPT_SHARE);
  const sizeWith = (upTo: number, summary?: string) =>
    settings + historyTokens(compactHistory(state, { upTo, summary, released }));
  const floor = sizeWith(state.seq, "");
  const room = Math.max(0, total * Math.min(1, compactAt / state.tokens) - floor);
  const sizeAfter = ({ tier, upTo }: CompactionPlan) =>
    tier === "summary" ? sizeWith(upTo, "") + Math.min(SUMMARY_TOKENS, room / 10) : sizeWith(upTo);

  const lastOld = lastOldRound(rounds, room * RECENT_SHARE);
  const ends = [lastOld, urgent ? lastRound : undefined].filter((round) => round !== undefined);
  const options = ends
    .flatMap(({ seq }) => (["stubs", "summary"] as const).map((tier) => ({ tier, upTo: seq + 1, released })))
    .map((plan) => ({ plan, size: sizeAfter(plan) }))
    .filter(({ size }) => size < total);
  const enough = options.find(({ size }) => size <= floor + room * TARGET_SHARE);
  const [best] = options.toSorted((a, b) => a.size - b.size);
  if (enough) return enough.plan;
  return best && (urgent || best.size <= total * (1 - WORTHWHILE_SHARE)) ? best.plan : undefined;
}

/** For a prompt that the service has refused as too long. Messages are cut if they are most of it, or all that is left. */
export function planAfterOverflow(
  state: State,
  bounds: { compactAt: number; window: number },
): CompactionPlan | undefined {
  const ofRounds = planCompaction(state, bounds, true);
  const fixed = settingsTokens(state.settings);
  const sizes = longMessageSizes(state.history);
  if (sizes.length === 0 || fixed >= bounds.window) return ofRounds;
  const share = sizes.reduce((sum, size) => sum + size) / (fixed + historyTokens(state.history));
  if (ofRounds && share < MESSAGES_SHARE) return ofRounds;
  return { tier: "messages", upTo: 0, shorten: { from: 0, tokens: chooseMessageSize(sizes, bounds.window) } };
}

/** The kept results that do not fit in `budget`. The newest have the first claim, and a small one may still fit. */
function keysOverBudget(kept: State["kept"], budget: number): string[] | undefined {
  const keys: string[] = [];
  let left = budget;
  for (const [key, { content }] of [...kept].reverse()) {
    const size = partsTokens(content);
    if (size <= left) left -= size;
    else keys.push(key);
  }
  return keys.length > 0 ? keys : undefined;
}

/** The newest round that does not fit in `budget` with those after it. The last round always fits. */
function lastOldRound(rounds: Round[], budget: number): Round | undefined {
  let used = 0;
  return rounds.findLast((round, index) => {
    used += itemTokens(round);
    return used > budget && index < rounds.length - 1;
  });
}
