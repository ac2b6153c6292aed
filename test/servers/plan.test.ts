import { expect, test } from "vitest";
import { plan } from "../../servers/plan/index.ts";
import { connect } from "./connect.ts";

test("the plan comes back as a checklist, marked to be kept through compaction", async () => {
  const { call } = await connect(plan);
  const steps = [{ text: "Read", status: "done" }, { text: "Mend\n[x] it", status: "in_progress" }, { text: "Test" }];
  const result = await call("update_plan", { steps });
  expect(result.content).toEqual([{ type: "text", text: "[x] Read\n[>] Mend [x] it\n[ ] Test" }]);
  expect(result._meta).toMatchObject({ "maitre/keep": "plan" });
});

test("an empty list clears the plan, and an unknown status names the known ones", async () => {
  const { ok, fails } = await connect(plan);
  expect(await ok("update_plan", { steps: [] })).toBe("The plan is empty.");
  expect(await fails("update_plan", { steps: [{ text: "Read", status: "maybe" }] })).toContain("in_progress");
});
