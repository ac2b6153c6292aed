import { expect, test } from "vitest";
import { changedNames } from "../../../host/adapters/checkpoints/changed-files.ts";
import { netChanges } from "../../../host/adapters/checkpoints/net-changes.ts";
import { userMessages } from "../../../host/core/user-messages.ts";
import { checkpointsOf } from "../../../host/drivers/chat/commands/diff.ts";
import { shell, workspace, write } from "./workspace.ts";

test("going back several messages restores their files in one step, keeps the user's lines, and can be redone", async () => {
  const w = await workspace("seq 20 > a; echo x > b");
  const first = await w.work([write("one", "1")]);
  const { session } = first;
  await w.work([shell("sed -i 1s/1/agent/ a; rm b")], { session });
  w.sh("sed -i 20s/20/user/ a");
  await w.work([write("three", "3")], { session });
  const changed = async () => changedNames((await netChanges(checkpointsOf(w, session))).changes);
  expect(await changed()).toEqual(["a", "b", "one", "three"]);

  const before = w.all();
  const since = { ...(await userMessages(await w.entries(session)))[1], label: "task-1" };
  expect((await w.undo(first, { since })).outcome).toBe("done");
  expect(w.sh("ls; sed -n '1p;20p' a")).toBe("a\nb\none\n1\nuser\n");

  await w.undo(first, { direction: "redo" });
  expect(w.all()).toBe(before);
  const told = (await w.entries(session)).at(-1).parts[0].text;
  expect(told).toContain("that work is in the workspace's files again");
  expect(told).not.toMatch(/rolled|Do not repeat/);
});

test("going back to a message also takes back an undo that came after it", async () => {
  const w = await workspace("true");
  const first = await w.work([write("one", "1")]);
  const { session } = first;
  await w.work([write("two", "2")], { session });
  await w.undo(first);
  await w.undo(first);
  expect((await netChanges(checkpointsOf(w, session))).changes).toEqual([]);
  await w.undo(first, { since: { ...(await userMessages(await w.entries(session)))[1], label: "task-1" } });
  expect(w.sh("ls")).toBe("one\n");
});
