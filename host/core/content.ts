import { isObject } from "../base/json.ts";
import type { LineRange } from "../base/line-numbers.ts";

/** A piece of what a user or a tool gives the model. Binary `data` is base64. */
export type Part =
  | TextPart
  | { type: "image"; mediaType: string; data: string }
  | { type: "document"; mediaType: "application/pdf"; data: string; name: string };

/** A part as an entry holds it. */
export type LoggedPart = Part | StoredFile;

/** An image or a PDF that is read only when it is sent. */
export interface StoredFile {
  type: "image" | "document";
  mediaType: string;
  name?: string;
  /** The name of its file beside the log: its SHA-256 and an extension. Or else the entry and the part that hold it. */
  stored: string | { seq: number; index: number };
  bytes: number;
  width?: number;
  height?: number;
  /** What the model is sent for an image that is too large for it. */
  scaled?: { note: string; pieces: StoredFile[] };
}

export function isStored(part: LoggedPart): part is StoredFile {
  return "stored" in part;
}

interface TextPart {
  type: "text";
  text: string;
  /** In a user's message: some of the text came on stdin, so it is private, as an attachment is. */
  piped?: true;
  /** In a tool's result: the text is these lines of a file. */
  lines?: LineRange;
  /** In a masked result that is not logged yet: the text as the model is to see it. */
  numbered?: string;
}

/** The most that a value from a user or a model may nest. Much more would overflow the stack of whatever walks it. */
export const MAX_NESTING = 100;

export function isDeeperThan(value: unknown, levels: number): boolean {
  if (!isObject(value) && !Array.isArray(value)) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(item, levels - 1));
}

export function textPart(text: string): Part {
  return { type: "text", text };
}

/** The parts as one text, with a label in place of each binary one. */
export function textOf(parts: readonly LoggedPart[]): string {
  return parts.map((part) => (part.type === "text" ? part.text : `[${part.type}: ${part.mediaType}]`)).join("\n");
}
