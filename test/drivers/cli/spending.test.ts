import { describe, expect, test } from "vitest";
import { fileStore } from "../../../host/adapters/store/file-store.ts";
import { since } from "../../../host/drivers/cli/sessions/since.ts";
import { extend, HOUR, reply, runBy, spendingContract } from "../../adapters/store/spending-contract.ts";
import { project, tempFolder } from "../../support/project.ts";

describe("in files", () => spendingContract(async () => fileStore(tempFolder())));

test("sums go by the local day, the model or the user, and an unknown cost is never 0", async () => {
  const { run, state, dir } = project({}, { TZ: "Asia/Kathmandu" });
  const midnight = Date.parse("2026-03-02T00:00+05:45");
  const entries = [runBy(1, "ann"), reply(midnight - 1, "big", 1), reply(midnight, "big", 2)];
  await extend(fileStore(state), "a", [...entries, runBy(midnight, "bob"), reply(midnight + HOUR, "odd", null)], {
    workspace: dir,
  });
  await extend(fileStore(state), "elsewhere", [runBy(1), reply(midnight, "big", 4)]);

  expect((await run(["sessions", "--by", "day", "--all", "--json"])).json()).toMatchObject({
    groups: [
      { day: "2026-03-01", cost: 1, turns: 1 },
      { day: "2026-03-02", cost: null, knownCost: 6, turns: 3 },
    ],
    total: { cost: null, knownCost: 7, usage: { input: 40 } },
  });
  const byUser = await run(["sessions", "--by", "user", "--since", "2026-03-02"]);
  expect(byUser.stdout).toMatch(/\nann .* \$2\.00\nbob .* {2}unknown\ntotal .* \$2\.00 \+ unknown\n$/);
  expect(byUser.stderr).toContain("--all counts the other workspaces");
  expect((await run(["sessions"])).stdout).toMatch(/^a .* 3 turns {2}\$3\.00 \+ unknown {2}ann, bob {2}T\n$/);
});

test("--since takes an age or a real date", () => {
  expect(Math.round((Date.now() - since("90d")) / HOUR)).toBe(90 * 24);
  expect(since("2026-03-01T09:00Z")).toBe(Date.UTC(2026, 2, 1, 9));
  for (const text of ["7", "2026-02-30", "2026-13-01", "03/04/2026", "-1d", ""]) {
    expect(() => since(text)).toThrow("Give an age");
  }
});
