import { type Part, textPart } from "../../core/content.ts";
import type { CallResult, Message } from "../../core/model.ts";
import { imageFacts } from "./image.ts";

const MAX_IMAGE_BASE64 = 10 * 1024 * 1024;
const MAX_IMAGE_SIDE = 8000;

/** Every image and document in a history. */
export function filesIn(messages: readonly Message[]): Part[] {
  const files: Part[] = [];
  // Every request comes here with the whole history, and loops would allocate for each message until V8 optimises them.
  const takePart = (part: Part) => void (part.type === "text" || files.push(part));
  const takeResult = (result: CallResult) => result.content.forEach(takePart);
  messages.forEach((message) => {
    if (message.role !== "user") return;
    message.parts.forEach(takePart);
    message.results.forEach(takeResult);
  });
  return files;
}

/** The history with each part of its user messages and results changed. */
export function mapParts(messages: readonly Message[], change: (part: Part) => Part): Message[] {
  return messages.map((message) => {
    if (message.role !== "user") return message;
    const results = message.results.map((result) => ({ ...result, content: result.content.map(change) }));
    return { ...message, results, parts: message.parts.map(change) };
  });
}

/** What the model reads in place of an image or a document that cannot be sent. */
export function leftOut(part: Part, reason: string): Part {
  return textPart(`[${part.type === "document" ? part.name : "An image"} was left out: ${reason}.]`);
}

/** The parts without blank text, and with a note in place of each file that would get the whole request refused. */
export function sendable(parts: readonly Part[]): Part[] {
  return parts.filter((part) => part.type !== "text" || isFilledText(part)).map(checked);
}

export function isFilledText(part: Part): boolean {
  return part.type === "text" && /\S/.test(part.text);
}

function checked(part: Part): Part {
  if (part.type === "text") return part;
  if (part.type === "document") {
    return Buffer.from(part.data.slice(0, 1400), "base64").includes("%PDF-") ? part : leftOut(part, "it is not a PDF");
  }
  const image = imageFacts(part.data);
  if (!image) return leftOut(part, `it is labelled ${part.mediaType}, and is not a valid PNG, JPEG, GIF or WebP file`);
  if (part.data.length > MAX_IMAGE_BASE64) return leftOut(part, "it is over 7.5 MB, so make a smaller copy");
  if (Math.max(image.width, image.height) > MAX_IMAGE_SIDE) {
    return leftOut(part, `it is ${image.width}x${image.height}, and the limit is ${MAX_IMAGE_SIDE} pixels a side`);
  }
  return { ...part, mediaType: image.mediaType };
}
