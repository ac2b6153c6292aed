import { SENT_IMAGE_SIDE as SIDE } from "../../base/image.ts";

const MAX_STRIPS = 10;
/** A line of text that one strip cuts through is whole in the next. */
const OVERLAP = 40;
/** An image is cut into strips if its height alone would shrink it to less than this. */
const LEGIBLE_SHARE = 0.6;

/** How an image of this size is shown: at `scale`, as one strip or several. Rows are the original's. */
export interface Layout {
  width: number;
  height: number;
  scale: number;
  strips: { top: number; rows: number }[];
}

export interface Scaled {
  layout: Layout;
  pieces: { mediaType: string; width: number; height: number; content: Uint8Array }[];
}

export function layOut(width: number, height: number): Layout {
  const byWidth = Math.min(1, SIDE / width);
  const whole = Math.min(byWidth, SIDE / height);
  if (whole >= byWidth * LEGIBLE_SHARE) return { width, height, scale: whole, strips: [{ top: 0, rows: height }] };
  const rows = Math.max(Math.floor(SIDE / byWidth), Math.ceil((height - OVERLAP) / MAX_STRIPS) + OVERLAP);
  const strips = Array.from({ length: Math.ceil((height - OVERLAP) / (rows - OVERLAP)) }, (_, index) => {
    const top = index * (rows - OVERLAP);
    return { top, rows: Math.min(rows, height - top) };
  });
  return { width, height, scale: Math.min(byWidth, SIDE / rows), strips };
}

export function scaledLength(length: number, { scale }: Layout): number {
  return Math.max(1, Math.round(length * scale));
}

/** A model may click by coordinates, so it is told how to get the original's. */
export function describeScaling(layout: Layout): string {
  const { width, height, scale, strips } = layout;
  const original = `This image is ${width}x${height} pixels`;
  const multiply = `multiply x and y by ${Number((1 / scale).toFixed(4))}`;
  if (strips.length === 1) {
    if (scale === 1) return `[${original}. It was compressed, and its coordinates are unchanged.]`;
    const shown = `${scaledLength(width, layout)}x${scaledLength(height, layout)}`;
    return `[${original}, and is shown at ${shown}. For a position in the original, ${multiply}.]`;
  }
  const shown = `${strips.length} strips from top to bottom, ${scaledLength(width, layout)} wide, which overlap a little`;
  const add = `add the strip's top to y: ${strips.map(({ top }) => top).join(", ")}`;
  return `[${original}, and is shown as ${shown}. For a position in the original, ${scale < 1 ? `${multiply}, then ` : ""}${add}.]`;
}
