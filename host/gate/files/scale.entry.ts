/** The thread that scales one image. */
import { parentPort, workerData } from "node:worker_threads";
import photon from "@silvia-odwyer/photon-node";
import { JPG } from "image-size/types/jpg";
import { attempt } from "../../base/errors.ts";
import { imageType, SENT_IMAGE_BYTES } from "../../base/image.ts";
import { layOut, type Scaled, scaledLength } from "./scaling.ts";

/** A larger PNG is mostly a photograph, which a JPEG holds in far less. */
const MAX_PNG_BYTES = 1_500_000;
const QUALITIES = [85, 70, 50, 30, 10];

interface Pixels {
  rgba: Uint8Array;
  width: number;
  height: number;
}

function scaleImage(bytes: Uint8Array): Scaled {
  const isJpeg = imageType(bytes) === "image/jpeg";
  const orientation = (isJpeg && attempt(() => JPG.calculate(bytes).orientation)) || 1;
  const { rgba, width, height } = turnUpright(takePixels(photon.PhotonImage.new_from_byteslice(bytes)), orientation);
  putOnWhite(rgba);
  const layout = layOut(width, height);
  const room = Math.min(SENT_IMAGE_BYTES, (2 * SENT_IMAGE_BYTES) / layout.strips.length);
  const pieces = layout.strips.map(({ top, rows }) => {
    const size = { width: scaledLength(width, layout), height: scaledLength(rows, layout) };
    const strip = new photon.PhotonImage(rgba.subarray(top * width * 4, (top + rows) * width * 4), width, rows);
    const image =
      layout.scale < 1 ? photon.resize(strip, size.width, size.height, photon.SamplingFilter.CatmullRom) : strip;
    const piece = { ...size, ...encode(image, room, isJpeg) };
    for (const used of new Set([strip, image])) used.free();
    return piece;
  });
  return { layout, pieces };
}

function takePixels(image: photon.PhotonImage): Pixels {
  const pixels = { rgba: image.get_raw_pixels(), width: image.get_width(), height: image.get_height() };
  image.free();
  return pixels;
}

/** A camera's note of how it was held does not survive, so it is applied. `orientation` is Exif's number. */
function turnUpright(pixels: Pixels, orientation: number): Pixels {
  if (orientation < 2 || orientation > 8) return pixels;
  const swaps = orientation > 4;
  const [flipsX, flipsY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const [width, height] = swaps ? [pixels.height, pixels.width] : [pixels.width, pixels.height];
  const [from, to] = [new Uint32Array(pixels.rgba.buffer), new Uint32Array(width * height)];
  for (let row = 0; row < pixels.height; row++) {
    const y = flipsY ? pixels.height - 1 - row : row;
    for (let column = 0; column < pixels.width; column++) {
      const x = flipsX ? pixels.width - 1 - column : column;
      to[swaps ? x * width + y : y * width + x] = from[row * pixels.width + column] ?? 0;
    }
  }
  return { rgba: new Uint8Array(to.buffer), width, height };
}

/** What is transparent would turn black in a JPEG, and hide black text. */
function putOnWhite(rgba: Uint8Array): void {
  for (let at = 3; at < rgba.length; at += 4) {
    const alpha = rgba[at] ?? 255;
    if (alpha === 255) continue;
    for (let colour = at - 3; colour < at; colour++) rgba[colour] = 255 - ((255 - (rgba[colour] ?? 0)) * alpha) / 255;
    rgba[at] = 255;
  }
}

function encode(image: photon.PhotonImage, room: number, isJpeg: boolean): { mediaType: string; content: Uint8Array } {
  const png = isJpeg ? undefined : image.get_bytes();
  if (png && png.length <= Math.min(room, MAX_PNG_BYTES)) return { mediaType: "image/png", content: png };
  for (const quality of QUALITIES) {
    const content = image.get_bytes_jpeg(quality);
    if (content.length <= room) return { mediaType: "image/jpeg", content };
  }
  throw new Error("it does not compress");
}

parentPort?.postMessage(scaleImage(workerData));
