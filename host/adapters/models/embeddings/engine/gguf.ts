import type { Tensor } from "./safetensors.ts";

const ALIGNMENT = 32;
const VALUE_TYPES = { uint32: 4, float32: 6, bool: 7, string: 8 };
const TENSOR_TYPES = { f32: 0, q8: 8 };
/** Q8_0 stores each 32 weights as a scale of two bytes, and a byte for each. */
const BLOCK = 32;

export type Metadata = Record<string, string | number | boolean | { float: number }>;

const uint32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer);
const uint64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const string = (text: string) => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);
const padding = (length: number) => Buffer.alloc(-length & (ALIGNMENT - 1));

/** The pieces of a GGUF file. Matrices take a byte for each weight, which makes them quick on any CPU. */
export function* encodeGguf(metadata: Metadata, tensors: Map<string, Tensor>): Generator<Buffer> {
  const entries = Object.entries(metadata);
  const header: Buffer[] = [Buffer.from("GGUF"), uint32(3), uint64(tensors.size), uint64(entries.length)];
  for (const [key, value] of entries) header.push(string(key), ...encodeValue(value));
  const data: Buffer[] = [];
  let offset = 0;
  for (const [name, { shape, values }] of tensors) {
    // The engine adds the small tables of positions and types as they are.
    const isMatrix = /^(blk|token_embd)\./.test(name) && shape.length === 2 && (shape[1] ?? 0) % BLOCK === 0;
    const floats = values();
    const bytes = isMatrix ? quantise(floats) : Buffer.from(floats.buffer, floats.byteOffset, floats.byteLength);
    const type = isMatrix ? TENSOR_TYPES.q8 : TENSOR_TYPES.f32;
    header.push(string(name), uint32(shape.length), ...shape.toReversed().map(uint64), uint32(type), uint64(offset));
    data.push(bytes, padding(bytes.length));
    offset += bytes.length + padding(bytes.length).length;
  }
  const head = Buffer.concat(header);
  yield* [head, padding(head.length), ...data];
}

function encodeValue(value: Metadata[string]): Buffer[] {
  if (typeof value === "string") return [uint32(VALUE_TYPES.string), string(value)];
  if (typeof value === "number") return [uint32(VALUE_TYPES.uint32), uint32(value)];
  if (typeof value === "boolean") return [uint32(VALUE_TYPES.bool), Buffer.of(Number(value))];
  return [uint32(VALUE_TYPES.float32), Buffer.from(Float32Array.of(value.float).buffer)];
}

function quantise(values: Float32Array): Buffer {
  const bytes = Buffer.alloc((values.length / BLOCK) * (BLOCK + 2));
  for (let from = 0, to = 0; from < values.length; from += BLOCK) {
    let largest = 0;
    for (let at = from; at < from + BLOCK; at++) largest = Math.max(largest, Math.abs(values[at] as number));
    // The scale is rounded up to a 16-bit float.
    const exponent = Math.max(-14, Math.floor(Math.log2(largest / 127)));
    const steps = Math.ceil(largest / 127 / 2 ** (exponent - 10));
    const scale = steps * 2 ** (exponent - 10) || 1;
    to = bytes.writeUInt16LE(((exponent + 14) << 10) + steps, to);
    for (let at = from; at < from + BLOCK; at++) bytes[to++] = Math.round((values[at] as number) / scale);
  }
  return bytes;
}
