import { decodeText } from "../base/decode.ts";
import { findSizeProblem, imageType, measureImage } from "../base/image.ts";
import type { Mask } from "../base/secrets.ts";
import { MEGABYTE } from "../base/units.ts";
import { type Part, textPart } from "../core/content.ts";

/** Services take 32 MB for a whole request, in base64. */
const MAX_MEGABYTES = { text: 4, document: 20 };
const REMEDY = "Save it as UTF-8, or convert it to a PDF, or to a PNG, JPEG, GIF or WebP image.";

/** A file's bytes as part of a prompt. If no model could take them, it throws an error that says why. */
export function partFromBytes(bytes: Buffer, name: string): Part {
  checkSize(bytes.length);
  const mediaType = bytes.toString("latin1", 0, 5) === "%PDF-" ? "application/pdf" : imageType(bytes);
  if (mediaType === "application/pdf") return { type: "document", mediaType, data: bytes.toString("base64"), name };
  if (mediaType) {
    const problem = findSizeProblem(bytes.length, measureImage(bytes));
    if (problem) throw new Error(`${problem}. Crop it, or scale it down.`);
    return { type: "image", mediaType, data: bytes.toString("base64") };
  }
  checkSize(bytes.length, MAX_MEGABYTES.text);
  return textPart(decodeText(bytes, name, REMEDY).text);
}

export function checkSize(bytes: number, megabytes = MAX_MEGABYTES.document): void {
  if (bytes > megabytes * MEGABYTE)
    throw new Error(`it is over ${megabytes} MB. Make it smaller, or let the agent read it.`);
}

/** Sets an attached text apart from the user's own words. */
export function asAttachment(part: Part, name: string, mask: Mask): Part {
  return part.type === "text" ? textPart(mask(`<file name="${name}">\n${part.text}\n</file>`)) : part;
}
