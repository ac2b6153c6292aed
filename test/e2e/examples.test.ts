import { execFile } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { jsonLines, project, ROOT } from "../support/project.ts";

const exec = promisify(execFile);

test("npm run demo needs no key, says that it is scripted, and has one call refused by a rule", async () => {
  const { stdout, stderr } = await exec("npm", ["run", "--silent", "demo"], { cwd: ROOT, env: project().env });
  expect(stdout).toContain("scripted model");
  expect(stderr).toContain("The model is scripted");
  expect(stderr).toMatch(/✓ calculator__calculate: .*42/);
  expect(stderr).toMatch(/✗ files__delete: Denied/);
});

test("the demo that a missing key's error offers works in any folder", async () => {
  const { run } = project();
  const [, demo] = /--config (.*)/.exec((await run(["run", "Hi"])).stderr);
  expect((await run(["run", "-v", "--config", demo, "Hi"])).stderr).toContain("✓ files__read_file");
});

test("the coder mends its project with an explorer and a reviewer", async () => {
  const { dir, run } = project();
  cpSync(join(ROOT, "examples/coder/project"), dir, { recursive: true });
  const config = join(ROOT, "examples/coder/agent.yaml");
  const { code, lines } = await run(["run", "--config", config, "--output-format", "stream-json", "Mend it."]);
  const results = lines().filter(({ type }) => type === "call_result");
  expect(code).toBe(0);
  expect(results.map(({ tool, text }) => [tool, text])).toEqual([
    ["shell__run", expect.stringContaining("[exit code 1]")],
    ["files__grep", expect.stringContaining("src/slug.mjs")],
    ["task", expect.stringContaining("line 1")],
    ["files__edit_file", expect.any(String)],
    ["shell__run", expect.stringContaining("[exit code 0]")],
    ["files__read_file", expect.stringContaining("/\\s+/g")],
    ["task", expect.stringContaining("No faults")],
  ]);
});

test("the hooks example guards the test, keeps an audit log, and sends the model back until the tests pass", async () => {
  const { dir, run, read } = project();
  cpSync(join(ROOT, "examples/hooks"), dir, { recursive: true });
  const { code, stdout, stderr } = await run(["run", "Write add.mjs."]);
  expect([code, stdout]).toEqual([0, "I mended add.mjs, and the tests pass.\n"]);
  expect(stderr).toContain("A hook blocked this call: That would take assertions out of add.test.mjs");
  expect(read("add.test.mjs")).toContain("assert");
  expect(jsonLines(read("audit.jsonl")).map(({ tool }) => tool)).toEqual(["files__write_file", "files__edit_file"]);
});

test("the library's examples compile against its declarations", async () => {
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const { stdout } = await exec(process.execPath, [tsc, "-p", join(ROOT, "examples/library")]).catch((error) => error);
  expect(stdout).toBe("");
});

test.each([
  ["chain", "{ quantity: 3, unitPrice: 17.5 } (Scripted.) Three crates at 17.50 come to 52.50.\n"],
  ["route", "Refunded $35 for order 1042.\n(Scripted.) The second charge is on its way back to you.\n"],
  ["fan-out", "2 of 3 approve.\n(Scripted.) The id is spliced into the SQL.\n"],
])("the library's example %s runs, and maitre prints nothing of its own", async (name, stdout) => {
  const args = ["--import", "tsx", `examples/library/${name}.ts`];
  expect(await exec(process.execPath, args, { cwd: ROOT, env: project().env })).toEqual({ stdout, stderr: "" });
});
