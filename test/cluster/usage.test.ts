import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT, tempFolder } from "../support/project.ts";

const TASKS = { "tasks.jsonl": '{"id":1,"prompt":"Hi"}\n' };
const BATCH = ["batch", "tasks.jsonl", "-o", "out.jsonl"];
const TEMPORAL = ["--temporal", "127.0.0.1:1"];

test("without the optional packages, each feature prints its install command", () => {
  const installed = join(tempFolder(), "lib/node_modules/maitre");
  for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(installed, name), { recursive: true });
  const { dir, env } = project({ ...TASKS, "agent.yaml": { state: "postgres://127.0.0.1:1/db" } });
  for (const [args, packages] of [
    [["sessions"], "pg"],
    [[...BATCH, ...TEMPORAL], "pg @temporalio/client @temporalio/envconfig"],
    [["worker", ...TEMPORAL], "pg @temporalio/worker @temporalio/workflow @temporalio/activity @temporalio/envconfig"],
  ]) {
    const cli = join(installed, "dist/maitre.cjs");
    const { status, stderr } = spawnSync(process.execPath, [cli, ...args], { cwd: dir, env, encoding: "utf8" });
    expect([status, stderr]).toEqual([2, expect.stringContaining(`npm install -g ${packages}\n`)]);
  }
});

test("check warns of a database that cannot be used", async () => {
  const { code, stderr } = await project({ "agent.yaml": { state: "postgres://127.0.0.1:1/db" } }).run(["check"]);
  expect([code, stderr]).toEqual([0, expect.stringContaining("warning: Cannot use postgres://127.0.0.1:1/db")]);
});

test("the build has the workflow that a worker hands to Temporal", async () => {
  expect(Object.keys(await import(join(ROOT, "dist/workflow.js")))).toEqual(["maitreTask"]);
});

test.each([
  [[...BATCH, ...TEMPORAL], "state: postgres://"],
  [["worker", ...TEMPORAL], "state: postgres://"],
  [[...BATCH, "--task-queue", "mine"], "Add --temporal"],
  [[...BATCH, ...TEMPORAL, "--isolate"], "maitre worker"],
])("a setting that cannot work is refused with the remedy: %j", async (args, remedy) => {
  const { code, stderr } = await project({ ...TASKS, "agent.yaml": { servers: {} } }).run(args);
  expect([code, stderr]).toEqual([2, expect.stringContaining(remedy)]);
});
