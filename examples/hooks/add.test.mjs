import assert from "node:assert/strict";
import { test } from "node:test";

test("add", async () => {
  const { add } = await import(new URL("add.mjs", import.meta.url));
  assert.equal(add(2, 3), 5);
});
