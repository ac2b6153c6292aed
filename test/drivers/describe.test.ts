import { expect, test } from "vitest";
import { describeCall } from "../../host/drivers/describe.ts";

test("a call is shown on one line, with the spaces of its values kept", () => {
  expect(describeCall("run", { command: "sed 's/^    a$/b/'\nls", "x\ny": 1 })).toBe(
    `run command="sed 's/^    a$/b/'\\nls" x y=1`,
  );
  expect(describeCall("run", { command: "a".repeat(500) })).toBe(`run command="${"a".repeat(79)}…`);
});
