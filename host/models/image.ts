export interface ImageFacts {
  mediaType: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
  width: number;
  height: number;
}

/** The true type and size of a base64 image, from its header alone. Undefined unless it is a kind that models read. */
export function imageFacts(data: string): ImageFacts | undefined {
  const head = bytesAt(data, 0, 30);
  if (head.length < 30) return undefined;
  const magic = head.toString("latin1");
  if (magic.startsWith("\x89PNG\r\n\x1a\n")) return facts("image/png", head.readUInt32BE(16), head.readUInt32BE(20));
  if (magic.startsWith("GIF8")) return facts("image/gif", head.readUInt16LE(6), head.readUInt16LE(8));
  if (magic.startsWith("RIFF") && magic.startsWith("WEBP", 8)) return webpFacts(head);
  return magic.startsWith("\xff\xd8") ? jpegFacts(data) : undefined;
}

function facts(mediaType: ImageFacts["mediaType"], width: number, height: number): ImageFacts | undefined {
  return width > 0 && height > 0 ? { mediaType, width, height } : undefined;
}

function webpFacts(head: Buffer): ImageFacts | undefined {
  const format = head.toString("latin1", 12, 16);
  if (format === "VP8X") return facts("image/webp", head.readUIntLE(24, 3) + 1, head.readUIntLE(27, 3) + 1);
  if (format === "VP8 ") return facts("image/webp", head.readUInt16LE(26) & 0x3fff, head.readUInt16LE(28) & 0x3fff);
  const bits = head.readUInt32LE(21);
  return format === "VP8L" ? facts("image/webp", (bits & 0x3fff) + 1, ((bits >> 14) & 0x3fff) + 1) : undefined;
}

/** Walks the segments to the start of the frame, which holds the size. */
function jpegFacts(data: string): ImageFacts | undefined {
  for (let offset = 2; ; ) {
    const segment = bytesAt(data, offset, 9);
    if (segment.length < 9 || segment[0] !== 0xff) return undefined;
    const marker = segment.readUInt8(1);
    const startsFrame = marker >= 0xc0 && marker <= 0xcf && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (startsFrame) return facts("image/jpeg", segment.readUInt16BE(7), segment.readUInt16BE(5));
    offset += marker === 0xff ? 1 : 2 + segment.readUInt16BE(2);
  }
}

/** Decodes only the bytes asked for, since every image in the history is looked at on every turn. */
function bytesAt(base64: string, offset: number, length: number): Buffer {
  const slice = base64.slice(Math.floor(offset / 3) * 4, Math.ceil((offset + length) / 3) * 4);
  return Buffer.from(slice, "base64").subarray(offset % 3, (offset % 3) + length);
}
