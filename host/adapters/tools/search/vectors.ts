/** A direction, in a byte for each dimension. That ranks as well as floats do, in a quarter of the room. */
export interface Vector {
  values: Int8Array;
  norm: number;
}

export function toVector(values: Int8Array): Vector {
  return { values, norm: Math.sqrt(dot(values, values)) || 1 };
}

export function quantise(floats: readonly number[]): Vector {
  const largest = floats.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return toVector(Int8Array.from(floats, (value) => Math.round((127 * value) / largest)));
}

export function cosine(a: Vector, b: Vector): number {
  return dot(a.values, b.values) / (a.norm * b.norm);
}

function dot(a: Int8Array, b: Int8Array): number {
  let sum = 0;
  // The sum fits in 32 bits, and saying so spares a check for overflow at each step.
  for (let at = 0, { length } = a; at < length; at++) sum = (sum + (a[at] as number) * (b[at] as number)) | 0;
  return sum;
}
