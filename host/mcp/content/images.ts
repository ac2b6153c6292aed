/** The strictest limits among the model services: 5 MB of base64, and 8,000 pixels a side. */
const MAX_BYTES = (5 * 1024 * 1024 * 3) / 4;
const MAX_SIDE = 8000;

interface Header {
  mediaType: string;
  width: number;
  height: number;
  /** Whether the data reaches the format's end mark. */
  whole: boolean;
}

/** The real type of an image that every model service takes, or else why one would refuse it. */
export function inspectImage(bytes: Buffer): { mediaType: string } | { problem: string } {
  let header: Header | undefined;
  try {
    header = png(bytes) ?? jpeg(bytes) ?? gif(bytes) ?? webp(bytes);
  } catch {
    return { problem: "it is cut short" };
  }
  if (!header) return { problem: "it is not a PNG, JPEG, GIF or WebP image" };
  const { mediaType, width, height, whole } = header;
  if (bytes.length > MAX_BYTES) return { problem: `it is over ${MAX_BYTES / 1024 / 1024} MB` };
  if (Math.max(width, height) > MAX_SIDE)
    return { problem: `at ${width}×${height} it is over ${MAX_SIDE} pixels a side` };
  return whole && width > 0 && height > 0 ? { mediaType } : { problem: "it is damaged or cut short" };
}

function has(bytes: Buffer, at: number, mark: string): boolean {
  return bytes.toString("latin1", at, at + mark.length) === mark;
}

function png(bytes: Buffer): Header | undefined {
  if (!has(bytes, 0, "\x89PNG\r\n\x1a\n")) return undefined;
  const whole = has(bytes, 12, "IHDR") && bytes.includes("IDAT") && bytes.lastIndexOf("IEND") > 0;
  return { mediaType: "image/png", width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20), whole };
}

function jpeg(bytes: Buffer): Header | undefined {
  if (!has(bytes, 0, "\xff\xd8\xff")) return undefined;
  // Segments are skipped up to the frame's header: any of C0 to CF but the three that hold tables.
  let at = 2;
  for (let marker = bytes.readUInt8(3); marker >> 4 !== 0xc || [0xc4, 0xc8, 0xcc].includes(marker); ) {
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
    marker = bytes.readUInt8(at + 1);
  }
  const whole = bytes.lastIndexOf("\xff\xd9", undefined, "latin1") > at;
  return { mediaType: "image/jpeg", width: bytes.readUInt16BE(at + 7), height: bytes.readUInt16BE(at + 5), whole };
}

function gif(bytes: Buffer): Header | undefined {
  if (!has(bytes, 0, "GIF87a") && !has(bytes, 0, "GIF89a")) return undefined;
  const whole = bytes.subarray(-16).includes(";");
  return { mediaType: "image/gif", width: bytes.readUInt16LE(6), height: bytes.readUInt16LE(8), whole };
}

function webp(bytes: Buffer): Header | undefined {
  if (!has(bytes, 0, "RIFF") || !has(bytes, 8, "WEBP")) return undefined;
  const common = { mediaType: "image/webp", whole: bytes.readUInt32LE(4) + 8 <= bytes.length };
  if (has(bytes, 12, "VP8X"))
    return { ...common, width: bytes.readUIntLE(24, 3) + 1, height: bytes.readUIntLE(27, 3) + 1 };
  if (has(bytes, 12, "VP8L")) {
    const bits = bytes.readUInt32LE(21);
    return { ...common, width: (bits & 0x3fff) + 1, height: ((bits >> 14) & 0x3fff) + 1 };
  }
  return { ...common, width: bytes.readUInt16LE(26) & 0x3fff, height: bytes.readUInt16LE(28) & 0x3fff };
}
