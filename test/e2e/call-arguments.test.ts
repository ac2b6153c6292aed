import { expect, test } from "vitest";
import { project } from "../support/project.ts";

const list = (type) => ({ type: "array", items: { type } });
const SCHEMA = {
  type: "object",
  properties: {
    files: list("string"),
    lines: { anyOf: [list("integer"), { type: "null" }] },
    either: { anyOf: [{ type: "string" }, list("string")] },
    max_count: { type: "integer" },
    order: { enum: ["up", "down"] },
  },
  required: ["files"],
};
const SERVER = `
import { createInterface } from "node:readline";
const results = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "git", version: "1" } }),
  "tools/list": () => ({ tools: [{ name: "add", inputSchema: ${JSON.stringify(SCHEMA)} }] }),
  "tools/call": (params) => ({ content: [{ type: "text", text: JSON.stringify(params.arguments) }] }),
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const reply = results[method] ? { result: results[method](params) } : { error: { code: -32601, message: "Unknown" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}`;
const git = {
  command: process.execPath,
  args: ["server.mjs"],
  default: "allow",
  deny: [{ add: { files: "keys/**" } }],
};
const gitProject = (servers: object = { git }) => project({ "agent.yaml": { servers }, "server.mjs": SERVER });

test.each([
  ["files=a", { files: ["a"] }],
  ["files=12 lines=3", { files: ["12"], lines: [3] }],
  ["files=[id].tsx files=b lines=1 lines=2", { files: ["[id].tsx", "b"], lines: [1, 2] }],
  ['files=["a","b"] lines=null either=c', { files: ["a", "b"], lines: null, either: "c" }],
  ["files=[] either=c either=d", { files: [], either: ["c", "d"] }],
])("call %s sends lists where the tool takes them", async (words, sent) => {
  const { json, stderr } = await gitProject().run(["call", "git__add", ...words.split(" ")]);
  expect(json()).toEqual(sent);
  expect(stderr).toBe("");
});

test("no value of a repeated key is dropped", async () => {
  const { run } = gitProject();
  expect((await run(["explain", "git__add", "files=keys/a", "files=b"])).stdout).toMatch(/^deny\n/);
  const twice = await run(["call", "git__add", "files=a", "max_count=1", "max_count=2"]);
  expect(twice).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining('"max_count" takes one value') });
});

test("an argument that the tool does not list is sent, with a warning", async () => {
  const { json, stderr } = await gitProject().run(["call", "git__add", "files=a", "maxcount=1"]);
  expect(json()).toEqual({ files: ["a"], maxcount: "1" });
  expect(stderr).toBe('warning: git__add lists no argument "maxcount", and may ignore it. Did you mean "max_count"?\n');
});

test("unfit arguments, such as a list that lost its quotes, get a line of usage", async () => {
  const { code, stderr } = await gitProject().run(["call", "git__add", "files=[a,b]"]);
  expect(code).toBe(1);
  expect(stderr.split("\n")).toEqual([
    expect.stringContaining('Expected "array"'),
    "Usage: git__add files=ARRAY [lines=ARRAY] [either=STRING|ARRAY] [max_count=INTEGER] [order=up|down]",
    "For the whole schema, run: maitre tools git__add --json",
    "",
  ]);
});

test("a warning about the rules is printed once", async () => {
  const { run } = gitProject({ git: { ...git, allow: ["ad"] } });
  for (const command of ["call", "explain"])
    expect((await run([command, "git__add", "files=a"])).stderr.match(/matches none/g)).toHaveLength(1);
});
