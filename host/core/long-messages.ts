import { type LoggedPart, textOf, textPart } from "./content.ts";
import { cutMiddle } from "./cut-middle.ts";
import type { CompactionEntry } from "./entries.ts";
import type { HistoryItem, Input } from "./state.ts";
import { BYTES_PER_TOKEN, partsTokens } from "./tokens.ts";

type Shorten = NonNullable<CompactionEntry["shorten"]>;

/** No message is cut to less, so a plain request always stays whole. */
export const MIN_MESSAGE_TOKENS = 400;
/** The largest share of the window that a cut message keeps. */
const MESSAGE_SHARE = 0.25;
const NOTE_BYTES = 400;

/** The size in tokens of each message from `from` on that could be cut. */
export function longMessageSizes(history: HistoryItem[], from = 0): number[] {
  return history.flatMap((item) => (isOver(item, { from, tokens: MIN_MESSAGE_TOKENS }) ? partsTokens(item.parts) : []));
}

/** The size to cut messages to, so that together they lose at least half, if they can. */
export function chooseMessageSize(sizes: number[], window: number): number {
  const totalAt = (most: number) => sizes.reduce((sum, size) => sum + Math.min(size, most), 0);
  let tokens = Math.min(window * MESSAGE_SHARE, totalAt(Infinity));
  while (tokens > MIN_MESSAGE_TOKENS && totalAt(tokens) > totalAt(Infinity) / 2) tokens /= 2;
  return Math.max(MIN_MESSAGE_TOKENS, Math.floor(tokens));
}

export function shortenMessages(history: HistoryItem[], shorten: Shorten): HistoryItem[] {
  return history.map((item) => {
    if (!isOver(item, shorten)) return item;
    const whole = item.whole ?? item.parts;
    return { ...item, whole, parts: cutParts(whole, messageId(item), shorten.tokens) };
  });
}

/** A user's message with its text cut to so many tokens. Its images and documents stay. */
export function shortenPaste(item: HistoryItem, tokens: number): HistoryItem {
  const isText = (part: LoggedPart) => part.type === "text";
  if (item.type !== "input" || item.source !== "user" || partsTokens(item.parts.filter(isText)) <= tokens) return item;
  const whole = item.whole ?? item.parts;
  const text = cutParts([textPart(textOf(whole))], messageId(item), tokens);
  return { ...item, whole, parts: [...text, ...item.parts.filter((part) => !isText(part))] };
}

/** The whole text of a message that was cut, by the id in its note. */
export function wholeMessage(history: HistoryItem[], id: string): string | undefined {
  const item = history.find((candidate) => messageId(candidate) === id);
  return item?.type === "input" && item.whole ? textOf(item.whole) : undefined;
}

function messageId({ seq }: HistoryItem): string {
  return `message-${seq}`;
}

/** Memory and summaries are never cut here, since they were sized to the window when they were made. */
function isOver(item: HistoryItem, { from, tokens }: Shorten): item is Input {
  if (item.type !== "input" || item.source === "memory" || item.source === "summary") return false;
  return item.seq >= from && partsTokens(item.parts) > tokens;
}

/** The two ends of the text, since a request stands before or after what was pasted. */
function cutParts(parts: LoggedPart[], id: string, tokens: number): LoggedPart[] {
  const text = textOf(parts);
  const room = tokens * BYTES_PER_TOKEN - NOTE_BYTES;
  const files = parts.some((part) => part.type !== "text")
    ? "\n[The images and documents of this message were left out, since the model could not take them. Tell the user.]"
    : "";
  if (Buffer.byteLength(text) <= room) return [textPart(text + files)];
  return [textPart(cutMiddle(text, room, id) + files)];
}
