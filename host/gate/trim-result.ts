import { type LoggedPart, type Part, textPart } from "../core/content.ts";
import { cutMiddle, splitEnds } from "../core/cut-middle.ts";
import { BYTES_PER_TOKEN } from "../core/tokens.ts";

const NOTE_BYTES = 220;

/** What the model sees of a result, and the whole text if that is not all of it. */
export function trimResult(id: string, given: LoggedPart[], tokens: number): { content: LoggedPart[]; whole?: string } {
  const { parts, whole, room } = measure(given, tokens);
  if (room === undefined) return { content: parts };
  const cut = cutMiddle(whole, room, id, (middle) => ` (${countLines(middle)} lines)`);
  // A slice would keep the whole text alive in memory for as long as the session, and a copy does not.
  const shown = Buffer.from(cut).toString();
  return { content: [textPart(shown), ...parts.filter((part) => part.type !== "text")], whole };
}

/** As `trimResult`, but without the note: the parts that the model sees, and the text between the first two that it does not. */
export function splitResult(given: Part[], tokens: number): { content: Part[]; middle?: string } {
  const { parts, whole, room } = measure(given, tokens);
  if (room === undefined) return { content: parts };
  const { start, middle, end } = splitEnds(whole, room);
  return { content: [textPart(start), textPart(end), ...parts.filter((part) => part.type !== "text")], middle };
}

/** `room` is the bytes that the text is cut to, if it is too long. */
function measure<Given extends LoggedPart>(
  given: Given[],
  tokens: number,
): { parts: (Given | Part)[]; whole: string; room?: number } {
  const parts = given.map((part) => (part.type === "text" ? textPart(part.numbered ?? part.text) : part));
  const whole = parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
  const bytes = tokens * BYTES_PER_TOKEN;
  return { parts, whole, room: Buffer.byteLength(whole) > bytes ? Math.max(0, bytes - NOTE_BYTES) : undefined };
}

export function countLines(text: string): number {
  let lines = 1;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) lines += 1;
  return lines;
}
