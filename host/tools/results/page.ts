/** The text from an offset on, as far as `limit` characters and `maxBytes` of UTF-8 allow. */
export function readPage(text: string, offset: number, limit: number, maxBytes: number): string {
  const start = splitsPair(text, offset) ? offset - 1 : offset;
  const wanted = Math.min(text.length, offset + limit, start + maxBytes);
  const candidate = text.slice(start, splitsPair(text, wanted) ? wanted + 1 : wanted);
  const { read } = new TextEncoder().encodeInto(candidate, new Uint8Array(maxBytes));
  const end = start + read;
  const next = end < text.length ? `Read on with "offset":${end}.` : "That is the end.";
  return `${candidate.slice(0, read)}\n[Characters ${start} to ${end} of ${text.length}. ${next}]`;
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
