import { expect, test } from "vitest";
import { addScores, indexTerms } from "../../../host/adapters/tools/search/bm25.ts";

const index = indexTerms([["cat", "cat", "dog"], ["dog"], ["eel", "fox", "cat"]]);

test("a term's score is BM25's, from its rarity, its count and the text's length", () => {
  const rarity = Math.log(1 + 1.5 / 2.5);
  expect(index.get("cat")).toEqual({
    places: [0, 2],
    scores: [expect.closeTo((rarity * 4.4) / 3.2, 10), expect.closeTo((rarity * 2.2) / 2.65, 10)],
  });
});

test("scores add up by weight, and an unknown term adds nothing", () => {
  const totals = Float64Array.of(1, 1, 1);
  addScores(totals, index.get("eel"), 2);
  addScores(totals, index.get("gnu"), 2);
  expect([...totals]).toEqual([1, 1, expect.closeTo(1 + (2 * Math.log(1 + 2.5 / 1.5) * 2.2) / 2.65, 10)]);
});
