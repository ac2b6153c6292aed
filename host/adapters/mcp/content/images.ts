import { findSizeProblem, type ImageType, imageType, measureImage } from "../../../base/image.ts";

/** Whether the data reaches the format's end mark. */
const IS_WHOLE: Record<ImageType, (bytes: Buffer) => boolean> = {
  "image/png": (bytes) => bytes.includes("IDAT") && bytes.includes("IEND"),
  // A thumbnail has an end mark of its own, but that comes before the image's scan.
  "image/jpeg": (bytes) => bytes.lastIndexOf(Buffer.of(0xff, 0xd9)) > bytes.lastIndexOf(Buffer.of(0xff, 0xda, 0)),
  "image/gif": (bytes) => bytes.subarray(-16).includes(";"),
  "image/webp": (bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length,
};

/** The real type of an image that a model can be shown, or else why none can. */
export function inspectImage(bytes: Buffer): { mediaType: string } | { problem: string } {
  if (!imageType(bytes)) return { problem: "it is not a PNG, JPEG, GIF or WebP image" };
  const image = measureImage(bytes);
  const problem = findSizeProblem(bytes.length, image);
  if (problem) return { problem };
  if (!image || !IS_WHOLE[image.mediaType](bytes)) return { problem: "it is damaged or cut short" };
  return { mediaType: image.mediaType };
}
