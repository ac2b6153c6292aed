import { isStored, type LoggedPart, type StoredFile } from "./content.ts";
import type { Block, ToolSpec } from "./model.ts";

/** Current tokenizers give about one token for three ASCII characters, or for one Chinese character. */
export const BYTES_PER_TOKEN = 3;
/** Claude's rate. An image of unknown or small size counts as one of a megapixel, which many services bill for it. */
const PIXELS_PER_TOKEN = 750;
const IMAGE_TOKENS = 1600;
/** A rough figure: a PDF is billed by the page, and its size says little about its pages. */
const PDF_BYTES_PER_TOKEN = 30;

export function textTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function partsTokens(parts: readonly LoggedPart[]): number {
  let tokens = 0;
  for (const part of parts) {
    if (part.type === "text") tokens += textTokens(part.text);
    else tokens += fileTokens(isStored(part) ? part : { ...part, bytes: Buffer.byteLength(part.data, "base64") });
  }
  return tokens;
}

function fileTokens({ type, bytes, width = 0, height = 0, scaled }: Omit<StoredFile, "stored">): number {
  if (scaled) return textTokens(scaled.note) + partsTokens(scaled.pieces);
  if (type === "document") return Math.ceil(bytes / PDF_BYTES_PER_TOKEN);
  return Math.max(IMAGE_TOKENS, Math.ceil((width * height) / PIXELS_PER_TOKEN));
}

export function blocksTokens(blocks: readonly Block[]): number {
  return blocks.reduce(
    (sum, block) => sum + textTokens(block.type === "call" ? block.name + block.input : block.text),
    0,
  );
}

export function toolTokens({ name, description, inputSchema }: ToolSpec): number {
  return textTokens(JSON.stringify({ name, description, inputSchema }));
}
