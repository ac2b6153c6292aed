import { isUtf8 } from "node:buffer";
import { open } from "node:fs/promises";
import type { CallToolResult } from "@modelcontextprotocol/server";
import { decodeText } from "../../host/base/decode.ts";
import { imageType, MAX_IMAGE_BYTES } from "../../host/base/image.ts";
import { numberBytes } from "../../host/base/line-numbers.ts";
import { count, formatBytes } from "../../host/base/units.ts";
import { imageResult } from "../image.ts";
import { PAGE_BYTES } from "../text.ts";
import type { AllowedRoots } from "./allowed-roots.ts";
import { isUtf16 } from "./content.ts";
import { fileAt, isBinary, missing } from "./inspect.ts";

const NEWLINE = 0x0a;
/** With the numbers that maitre gives its lines, a page still fits in what a model is shown of a result by default. */
const NUMBERED_BYTES = 23_500;
const CHUNK_BYTES = 1 << 20;
/** Up to this size a file is small enough to go through whole, to count its lines or to decode UTF-16. */
const SMALL_BYTES = 16_000_000;

interface Range {
  offset: number;
  limit?: number;
  column: number;
}

interface Source {
  size: number;
  read(position: number, length: number): Promise<Buffer>;
}

export async function readFile(scope: AllowedRoots, { path, ...range }: Range & { path: string }, signal: AbortSignal) {
  const real = scope.target(path);
  const stats = await fileAt(real, path);
  scope.seen?.read(real);
  if (!stats) throw missing(path);
  const { size } = stats;
  const file = await open(real);
  async function read(position: number, length: number): Promise<Buffer> {
    signal.throwIfAborted();
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  }
  try {
    const start = await read(0, 8000);
    if (start.length === 0) return "[The file is empty.]";
    const mimeType = imageType(start);
    if (mimeType && size <= MAX_IMAGE_BYTES) return imageResult(await read(0, size), mimeType);
    if (mimeType)
      throw new Error(
        `${path} is ${formatBytes(size)}. An image may be ${formatBytes(MAX_IMAGE_BYTES)}: scale it down first.`,
      );
    if (isUtf16(start) && size <= SMALL_BYTES)
      return await page(inMemory(decodeText(await read(0, size), path).text), range);
    if (isBinary(start))
      throw new Error(`${path} is a binary file of ${formatBytes(size)}. Only text and images can be read.`);
    return await page({ size, read }, range);
  } finally {
    await file.close();
  }
}

function inMemory(text: string): Source {
  const utf8 = Buffer.from(text);
  return { size: utf8.length, read: async (position, length) => utf8.subarray(position, position + length) };
}

/** The text as it is in the file, with the range of its lines for the host. Only a partial page gets a note. */
async function page(source: Source, { offset, limit = Infinity, column }: Range): Promise<CallToolResult> {
  const first = Math.max(offset, 1);
  const skipped = await skipLines(source, first - 1);
  const ahead = await source.read(skipped.position + column - 1, PAGE_BYTES + 1);
  if (ahead.length === 0) {
    const { lines } = await skipLines(source, Infinity);
    throw new Error(`That is past the end of the file, which has ${count(lines, "line")}.`);
  }
  if (column > 1 && (await skipLines(source, first)).position < skipped.position + column) {
    throw new Error(`Line ${first} ends before column ${column}. Leave column out.`);
  }
  const { end, lines } = wholeLines(ahead, first, limit);
  const shown = ahead.subarray(0, end);
  const notes = isUtf8(shown) ? [] : ["Bytes that are not UTF-8 are shown as \ufffd."];
  if (lines === 0 && end < ahead.length) {
    notes.push(`Line ${first} goes on. For more, use offset ${first} and column ${column + end}.`);
  } else if (end < ahead.length) {
    const total = source.size > SMALL_BYTES ? formatBytes(source.size) : (await skipLines(source, Infinity)).lines;
    const why = lines < limit && limit < Infinity ? ", which fill a page" : "";
    notes.push(`Lines ${first}-${first + lines - 1} of ${total}${why}. For more, use offset ${first + lines}.`);
  }
  const text = notes.length > 0 ? `${shown}\n[${notes.join(" ")}]` : shown.toString();
  return { content: [{ type: "text", text }], _meta: { "maitre/lines": { first, count: Math.max(lines, 1) } } };
}

/** Where a page ends: at the end of the file or of a line, or else inside its one line, between two characters. */
function wholeLines(ahead: Buffer, first: number, limit: number): { end: number; lines: number } {
  let [end, lines, numbers] = [0, 0, 0];
  for (; lines < limit && end < ahead.length; lines++) {
    const next = ahead.indexOf(NEWLINE, end) + 1 || ahead.length;
    numbers += numberBytes(first + lines);
    if (next > PAGE_BYTES || next + numbers > NUMBERED_BYTES) break;
    end = next;
  }
  if (lines > 0) return { end, lines };
  end = PAGE_BYTES;
  while (end > PAGE_BYTES - 3 && ahead.readUInt8(end) >> 6 === 0b10) end--;
  return { end, lines };
}

/** Passes over up to `wanted` lines, in constant memory. */
async function skipLines(source: Source, wanted: number): Promise<{ position: number; lines: number }> {
  let [position, lines, lineStart] = [0, 0, 0];
  while (lines < wanted) {
    const chunk = await source.read(position, CHUNK_BYTES);
    if (chunk.length === 0) return { position, lines: position > lineStart ? lines + 1 : lines };
    for (let at = chunk.indexOf(NEWLINE); at !== -1 && lines < wanted; at = chunk.indexOf(NEWLINE, at + 1)) {
      lines++;
      lineStart = position + at + 1;
    }
    position += chunk.length;
  }
  return { position: lineStart, lines };
}
