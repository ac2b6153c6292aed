import { GIF } from "image-size/types/gif";
import { JPG } from "image-size/types/jpg";
import { PNG } from "image-size/types/png";
import { WEBP } from "image-size/types/webp";
import { attempt } from "./errors.ts";
import { MEGABYTE } from "./units.ts";

/** The largest image that maitre takes. */
export const MAX_IMAGE_BYTES = 20 * MEGABYTE;
const MAX_MEGAPIXELS = 64;
/** The largest that every model service takes, however many a request holds. The bytes are 5 MB of base64. */
export const SENT_IMAGE_BYTES = 3_750_000;
export const SENT_IMAGE_SIDE = 2000;

/** The formats that models read. */
const FORMATS = {
  "image/png": PNG,
  "image/jpeg": { ...JPG, calculate: measureJpeg },
  "image/gif": GIF,
  "image/webp": WEBP,
};

export type ImageType = keyof typeof FORMATS;

export interface ImageFacts {
  mediaType: ImageType;
  width: number;
  height: number;
}

/** By a file's first bytes: a name or a header can be wrong, and a model refuses a mislabelled image. */
export function imageType(bytes: Uint8Array): ImageType | undefined {
  // A format throws only when its signature is there, and what follows is damaged.
  return (Object.keys(FORMATS) as ImageType[]).find((type) => attempt(() => FORMATS[type].validate(bytes)) ?? true);
}

/** An image's type and size. There are none if its header is damaged or cut short. */
export function measureImage(bytes: Uint8Array): ImageFacts | undefined {
  const mediaType = imageType(bytes);
  const size = mediaType && attempt(() => FORMATS[mediaType].calculate(bytes));
  return size && size.width > 0 && size.height > 0 ? { mediaType, width: size.width, height: size.height } : undefined;
}

/** Why an image of so many bytes is too large even to scale down, if it is. Its header is enough to tell. */
export function findSizeProblem(bytes: number, image: ImageFacts | undefined): string | undefined {
  if (bytes > MAX_IMAGE_BYTES) return `it is over ${MAX_IMAGE_BYTES / MEGABYTE} MB`;
  if (!image || image.width * image.height <= MAX_MEGAPIXELS * 1e6) return undefined;
  return `at ${image.width}x${image.height} it is over ${MAX_MEGAPIXELS} million pixels`;
}

/** The library loses its way at the fill bytes that may stand before any segment, and skips the first segment. */
function measureJpeg({ buffer, byteOffset, byteLength }: Uint8Array): { width: number; height: number } {
  const view = new DataView(buffer, byteOffset, byteLength);
  for (let at = 2; ; ) {
    const marker = view.getUint8(at) === 0xff ? view.getUint8(at + 1) : 0xff;
    // The frame's header is any of C0 to CF but the three that hold tables.
    if (marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker))
      return { width: view.getUint16(at + 7), height: view.getUint16(at + 5) };
    at += marker === 0xff ? 1 : 2 + view.getUint16(at + 2);
  }
}
