import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import { parseJson } from "../../../../base/json.ts";

const Header = z.record(
  z.string(),
  z.union([
    z.object({ dtype: z.string(), shape: z.array(z.int()), data_offsets: z.tuple([z.int(), z.int()]) }),
    z.record(z.string(), z.string()),
  ]),
);

export interface Tensor {
  /** The outermost dimension comes first. */
  shape: number[];
  values(): Float32Array;
}

export function readSafetensors(file: string): Map<string, Tensor> {
  const bytes = readFileSync(file);
  const start = bytes.length < 8 ? 0 : 8 + Number(bytes.readBigUInt64LE());
  const header = Header.safeParse(start > bytes.length ? undefined : parseJson(bytes.toString("utf8", 8, start)));
  const damaged = new Error(`${file} is damaged. Delete it, and download it again.`);
  if (!header.success) throw damaged;
  const tensors = new Map<string, Tensor>();
  for (const [name, { dtype, shape, data_offsets: offsets }] of Object.entries(header.data)) {
    if (typeof shape !== "object" || typeof offsets !== "object") continue;
    if (start + offsets[1] > bytes.length) throw damaged;
    // A copy is aligned, as the file's own bytes need not be.
    const copy = () => new Uint8Array(bytes.subarray(start + offsets[0], start + offsets[1])).buffer;
    tensors.set(name, { shape, values: () => toFloats(copy(), dtype) });
  }
  return tensors;
}

function toFloats(bytes: ArrayBuffer, dtype: string): Float32Array {
  if (dtype === "F32") return new Float32Array(bytes);
  if (dtype !== "BF16" && dtype !== "F16") throw new Error(`Its weights are ${dtype}. Use F32, F16 or BF16 ones.`);
  const halves = new Uint16Array(bytes);
  const bits = new Uint32Array(halves);
  if (dtype === "BF16") return new Float32Array(bits.map((half) => half << 16).buffer);
  // The bits move to a float's places, and the factor makes up for its exponent's larger bias.
  const moved = bits.map((half) => ((half & 0x8000) << 16) | ((half & 0x7fff) << 13));
  return new Float32Array(moved.buffer).map((value) => value * 2 ** 112);
}
