import fc from "fast-check";
import { expect, test } from "vitest";
import { bestFirst } from "../../../host/adapters/tools/search/ranking.ts";
import { cosine, toVector } from "../../../host/adapters/tools/search/vectors.ts";

test("a cosine is that of the bytes, at any length", () => {
  const byte = fc.integer({ min: -127, max: 127 });
  fc.assert(
    fc.property(fc.array(fc.tuple(byte, byte), { minLength: 1, maxLength: 40 }), (pairs) => {
      const dot = (i, j) => pairs.reduce((sum, pair) => sum + pair[i] * pair[j], 0);
      const [a, b] = [0, 1].map((side) => toVector(Int8Array.from(pairs, (pair) => pair[side])));
      expect(cosine(a, b)).toBeCloseTo(dot(0, 1) / (Math.sqrt(dot(0, 0) * dot(1, 1)) || 1), 10);
      expect([...a.values]).toEqual(pairs.map(([value]) => value));
    }),
    { seed: 1 },
  );
});

test("the best names are the start of a stable sort", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(5), { maxLength: 30 }), fc.integer({ min: 1, max: 12 }), (values, limit) => {
      const scores = values.map((score, at) => [`tool${at}`, score]);
      const sorted = scores.toSorted((a, b) => b[1] - a[1]).map(([name]) => name);
      expect(bestFirst(new Map(scores), limit)).toEqual(sorted.slice(0, limit));
    }),
    { seed: 1 },
  );
});
