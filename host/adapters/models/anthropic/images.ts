import type { Part } from "../../../core/content.ts";
import type { CallResult, Message } from "../../../core/model.ts";
import { imageFacts } from "../image.ts";
import { filesIn, isFilledText, leftOut, sendable } from "../media.ts";

/** Past this many images in a request, history included, none may be larger than `SMALL_SIDE`. */
const FEW = 20;
const SMALL_SIDE = 2000;
const MOST = 100;

function isLarge(part: Part): boolean {
  const image = part.type === "image" ? imageFacts(part.data) : undefined;
  return image !== undefined && Math.max(image.width, image.height) > SMALL_SIDE;
}

const hasOnlyText = (result: CallResult) => result.content.every(isFilledText);

/** The message with no more files than a request could hold if it stood alone. */
export function withSendableFiles(message: Message): Message {
  if (message.role !== "user") return message;
  if (message.parts.every(isFilledText) && message.results.every(hasOnlyText)) return message;
  let count = 0;
  let anyLarge = false;
  function admit(part: Part): Part {
    if (part.type === "text") return part;
    if (count >= MOST) return leftOut(part, `at most ${MOST} files can be shown at once`);
    const large = anyLarge || isLarge(part);
    if (count >= FEW && large) return leftOut(part, `at most ${FEW} can be shown beside one over ${SMALL_SIDE} pixels`);
    count++;
    anyLarge = large;
    return part;
  }
  const results = message.results.map((result) => ({ ...result, content: sendable(result.content).map(admit) }));
  return { ...message, results, parts: sendable(message.parts).map(admit) };
}

/**
 * Why the history as a whole holds too many files, if it does. Dropping old ones here would change the
 * prefix behind the session's back, so the caller reports the prompt as too long, and compaction drops them.
 */
export function tooManyFiles(messages: readonly Message[], window: number): string | undefined {
  const files = filesIn(messages);
  const most = window > 200_000 ? 600 : MOST;
  if (files.length > most) return `The history holds ${files.length} images and documents; the limit is ${most}.`;
  if (files.length <= FEW || !files.some(isLarge)) return undefined;
  return `The history holds ${files.length} images; the limit is ${FEW} while one is over ${SMALL_SIDE} pixels a side.`;
}
