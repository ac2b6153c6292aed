import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";

const server = { command: process.execPath, args: [join(ROOT, "test/adapters/mcp/servers/digits.mjs")] };

test("remove drops the pin of a server that was not installed, and no other", async () => {
  const { run, read, write } = project({
    "agent.yaml": { servers: { a: server, b: { ...server, args: [...server.args] } } },
  });
  await run(["lock"]);
  expect((await run(["remove", "a"])).code).toBe(0);
  const lock = read("agent.lock");
  expect(Object.keys(JSON.parse(lock).servers)).toEqual(["b"]);
  expect(await run(["lock", "--check"])).toMatchObject({ code: 0, stderr: "" });

  write("agent.yaml", "servers: {}\n");
  expect((await run(["remove", "b"])).code).toBe(2);
  expect(read("agent.lock")).toBe(lock);
});

test("remove makes no lock, and leaves a damaged one as it is", async () => {
  const { run, read, write, exists } = project({
    "agent.yaml": { servers: { a: server, b: { ...server, args: [...server.args] } } },
  });
  expect((await run(["remove", "a"])).code).toBe(0);
  expect(exists("agent.lock")).toBe(false);
  write("agent.lock", "<<<<<<<");
  expect((await run(["remove", "b"])).code).toBe(0);
  expect(read("agent.lock")).toBe("<<<<<<<");
});
