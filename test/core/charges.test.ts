import { expect, test } from "vitest";
import { chargesOf, forCharging } from "../../host/core/charges.ts";

test("what is held of a log to add up its cost has no result's content", () => {
  const result = { type: "finished", at: 0, tool: "find_tools", content: [{ type: "text", text: "a long result" }] };
  const spend = { usage: { input: 7, output: 0, cacheRead: 0, cacheWrite: 0 }, cost: 0.5 };
  const log = [
    { ...result, seq: 0 },
    { ...result, seq: 1, spend },
  ];
  const held = log.flatMap(forCharging);
  expect(JSON.stringify(held)).not.toContain("a long result");
  expect(chargesOf(held)).toMatchObject([{ model: "find_tools", cost: 0.5 }]);
});
