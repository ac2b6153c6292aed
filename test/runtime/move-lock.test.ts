import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { withLock } from "../../host/base/file-lock.ts";
import { calls, collect, testHost } from "../support/agent.ts";

test("a move waits while another maitre is between its look at the destination and its write", async () => {
  const { host, dir, write, read } = await testHost(
    [calls(["files__move", { source: "b.txt", destination: "a.txt" }]), "Done."],
    { config: { servers: { files: { builtin: "filesystem", default: "allow" } } }, files: { "b.txt": "moved" } },
  );
  const run = host.stream("Move it.")[Symbol.asyncIterator]();
  await withLock(`the file ${join(dir, "a.txt")}`, async () => {
    while ((await run.next()).value.type !== "call");
    // Time for a move that does not wait.
    await sleep(500);
    write("a.txt", "written");
  });
  await collect({ [Symbol.asyncIterator]: () => run });
  expect([read("a.txt"), read("b.txt")]).toEqual(["written", "moved"]);
});

test("a move that changes only case does not wait for itself", async () => {
  const { host, read } = await testHost([calls(["files__move", { source: "b.txt", destination: "B.txt" }]), "Done."], {
    config: { servers: { files: { builtin: "filesystem", default: "allow" } } },
    files: { "b.txt": "moved" },
  });
  await collect(host.stream("Move it."));
  expect(read("B.txt")).toBe("moved");
});
