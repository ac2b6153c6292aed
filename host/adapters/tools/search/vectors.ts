/** A direction, in a byte for each dimension. That ranks as well as floats do, in a quarter of the room. */
export interface Vector {
  values: Int8Array;
  /** The same bytes, four to a number, which are quicker to read. */
  packed: Int32Array;
  norm: number;
}

export function toVector(bytes: Int8Array): Vector {
  const packed = new Int32Array(Math.ceil(bytes.length / 4));
  const values = new Int8Array(packed.buffer, 0, bytes.length);
  values.set(bytes);
  return { values, packed, norm: Math.sqrt(dot(packed, packed)) || 1 };
}

export function quantise(floats: readonly number[]): Vector {
  const largest = floats.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return toVector(Int8Array.from(floats, (value) => Math.round((127 * value) / largest)));
}

export function cosine(a: Vector, b: Vector): number {
  return dot(a.packed, b.packed) / (a.norm * b.norm);
}

function dot(a: Int32Array, b: Int32Array): number {
  let sum = 0;
  for (let at = 0, { length } = a; at < length; at++) {
    const x = a[at] as number;
    const y = b[at] as number;
    // Each pair of shifts takes out one byte with its sign. The sum fits in 32 bits, and `| 0` spares a check of that.
    const high = (x >> 24) * (y >> 24) + ((x << 8) >> 24) * ((y << 8) >> 24);
    const low = ((x << 16) >> 24) * ((y << 16) >> 24) + ((x << 24) >> 24) * ((y << 24) >> 24);
    sum = (sum + high + low) | 0;
  }
  return sum;
}
