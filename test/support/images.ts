import { createCipheriv } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";

/** A grey PNG. `shade(x, y)` gives each pixel from 0 to 255. */
export function drawPng(width, height, shade = (_x, _y) => 255) {
  const rows = Buffer.alloc((width + 1) * height);
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) rows[y * (width + 1) + x + 1] = shade(x, y);
  return encodePng(width, height, 0, deflateSync(rows, { level: 1 }));
}

/** A colour PNG of three bytes a pixel, which do not compress. The same seed gives the same image. */
export function noisePng(width, height, seed = 0) {
  const key = Buffer.alloc(16);
  key.writeUInt32BE(seed);
  const rows = createCipheriv("aes-128-ctr", key, key).update(Buffer.alloc((width * 3 + 1) * height));
  for (let y = 0; y < height; y++) rows[y * (width * 3 + 1)] = 0;
  return encodePng(width, height, 2, deflateSync(rows, { level: 0 }));
}

export const imagePart = (bytes, mediaType = "image/png") => ({
  type: "image",
  mediaType,
  data: bytes.toString("base64"),
});

/** The bytes of each image in a request to the Messages API. */
export function imagesIn({ messages }) {
  const blocks = messages.flatMap(({ content }) => content).flatMap((block) => [block, block.content ?? []].flat());
  return blocks.filter((block) => block.type === "image").map((block) => Buffer.from(block.source.data, "base64"));
}

function encodePng(width, height, colourType, pixels) {
  const u32 = (value) => Buffer.from([value >>> 24, value >>> 16, value >>> 8, value]);
  function chunk(name, data) {
    const body = Buffer.concat([Buffer.from(name), data]);
    return Buffer.concat([u32(data.length), body, u32(crc32(body))]);
  }
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([u32(width), u32(height), Buffer.from([8, colourType, 0, 0, 0])])),
    chunk("IDAT", pixels),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
