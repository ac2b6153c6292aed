/** The longest start of a text that fits in so many bytes, cut between code points. */
export function head(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text.slice(0, bytes + 1), new Uint8Array(bytes)).read);
}

/** The longest end of a text that fits in so many bytes, likewise. */
export function tail(text: string, bytes: number): string {
  if (bytes === 0) return "";
  const encoded = Buffer.from(text.slice(-bytes - 1));
  let start = Math.max(0, encoded.length - bytes);
  while (((encoded[start] ?? 0) & 0xc0) === 0x80) start += 1;
  return encoded.toString("utf8", start);
}

/** A text without its middle, if it is longer than so many bytes. */
export function clip(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const half = Math.floor(bytes / 2);
  return `${head(text, half)} […] ${tail(text, half)}`;
}

/** The start of a text on one line, as for a title. */
export function oneLine(text: string, bytes: number): string {
  const line = text
    .trimStart()
    .slice(0, bytes * 4)
    .replace(/\s+/g, " ")
    .trimEnd();
  return shorten(line, bytes);
}

/** The start of a text as it stands, with a mark if there is more. */
export function shorten(text: string, bytes: number): string {
  const start = head(text, bytes);
  return start === text ? text : `${start}…`;
}
