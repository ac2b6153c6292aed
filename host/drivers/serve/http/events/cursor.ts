import { HttpError } from "../errors.ts";
import type { Words } from "./transcript.ts";

/** How far a follower has read. It is an event's id, and means the same to any process that has the log. */
export interface Cursor {
  /** The entries that it has had, and the events of the next one. */
  seq: number;
  events: number;
  /** How much it has had of a reply that was still streaming, and a checksum of that. */
  length: number;
  sum: number;
}

export function cursorAt(seq: number): Cursor {
  return { seq, events: 0, length: 0, sum: 0 };
}

export function formatCursor({ seq, events, length, sum }: Cursor): string {
  return events + length === 0 ? String(seq) : [seq, events, length, sum].join("-");
}

/** `entries` is how many the log has. */
export function parseCursor(id: string, entries: number): Cursor {
  const [seq = 0, events = 0, length = 0, sum = 0] = id.split("-").map(Number);
  if (/^\d+((-\d+){3})?$/.test(id) && seq <= entries) return { seq, events, length, sum };
  throw new HttpError(
    400,
    "bad_event_id",
    "Last-Event-ID is no id of this session's events. Leave it out to read from the start.",
  );
}

export function addToSum(sum: number, text: string): number {
  let next = sum;
  for (let at = 0; at < text.length; at++) next = (Math.imul(next, 31) + text.charCodeAt(at)) >>> 0;
  return next;
}

/** The last `length` characters of some words, with neighbours of one type joined. */
export function lastWords(words: Words[], length: number): Words[] {
  const last: Words[] = [];
  for (let at = words.length - 1, left = length; at >= 0 && left > 0; at--) {
    const { type, text } = words[at] as Words;
    const part = text.slice(-left);
    if (last[0]?.type === type) last[0].text = part + last[0].text;
    else last.unshift({ type, text: part });
    left -= part.length;
  }
  return last;
}
