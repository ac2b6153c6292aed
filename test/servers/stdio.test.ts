import { existsSync } from "node:fs";
import { join } from "node:path";
import { Client as ModernClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { startFakeOpenMeteo } from "../support/fake-open-meteo.ts";
import { CLI, project, ROOT, until } from "../support/project.ts";
import { isRunning, site } from "./connect.ts";

const INFO = { name: "test", version: "1" };
const launching = (place, args) => ({
  command: process.execPath,
  args: [CLI, "server", ...args],
  cwd: place.dir,
  env: place.env,
});

/** A bundled server through the built CLI and the 1.x client. `tools` lists their names, with * on those that change things. */
async function open(args, place = project()) {
  const client = new Client(INFO);
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport(launching(place, args)));
  const { tools } = await client.listTools();
  return {
    tools: tools.map(({ name, annotations }) => (annotations.readOnlyHint ? name : `${name}*`)).join(" "),
    schemaOf: (name) => tools.find((tool) => tool.name === name).inputSchema,
    call: async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text,
  };
}

test("filesystem, with its options passed through", async () => {
  const { tools, call, schemaOf } = await open(["filesystem", ".", "--hide", ".env"], project({ ".env": "hello" }));
  expect(tools).toBe("read_file write_file* edit_file* list_directory glob grep move* delete*");
  for (const name of ["list_directory", "glob", "grep"]) expect(schemaOf(name).properties.path.default).toBe(".");
  await call("write_file", { path: "a", content: "hello" });
  expect(await call("grep", { pattern: "hello" })).toBe("a:1:hello");
});

test("shell", async () => {
  const { tools, call, schemaOf } = await open(["shell"]);
  expect(tools).toBe("run* output stop*");
  expect(schemaOf("run").properties).toMatchObject({ cwd: { default: "." }, timeout: { default: 120 } });
  expect(await call("run", { command: "echo hi", timeout: "30s" })).toBe("hi\n[exit code 0]");
});

test("weather", async () => {
  const { tools, call } = await open(["weather", ...(await startFakeOpenMeteo()).args]);
  expect(tools).toBe("get_weather");
  expect(await call("get_weather", { city: "Cairo" })).toContain("Weather for Cairo, Egypt");
});

test("web", async () => {
  const { url } = await site((_, response) => response.end("<html><h1>Hi</h1>"));
  const { tools, call } = await open(["web", "--allow-host", "127.0.0.1", "--searxng", url]);
  expect(tools).toBe("fetch search");
  expect(await call("fetch", { url })).toBe("# Hi");
});

test("memory, in the state folder", async () => {
  const place = project();
  const { tools, call } = await open(["memory"], place);
  expect(tools).toBe("remember* recall forget*");
  await call("remember", { text: "A fact." });
  expect(existsSync(join(place.state, "memory/v1"))).toBe(true);
});

test("plan", async () => {
  const { tools, call } = await open(["plan"]);
  expect([tools, await call("update_plan", { steps: [{ text: "Start" }] })]).toEqual(["update_plan", "[ ] Start"]);
});

test("calculator, in both eras of the protocol", async () => {
  expect(await (await open(["calculator"])).call("calculate", { expression: "6*7" })).toBe("42");
  const client = new ModernClient(INFO, { versionNegotiation: { mode: "auto" } });
  onTestFinished(() => client.close());
  await client.connect(new ModernTransport(launching(project(), ["calculator"])));
  expect(client.getNegotiatedProtocolVersion()).toBe("2026-07-28");
  expect((await client.callTool({ name: "calculate", arguments: { expression: "6*7" } })).content[0].text).toBe("42");
});

test.each([
  ["the end of its input", (child) => child.stdin.end(), 0],
  ["SIGTERM", (child) => child.kill("SIGTERM"), 143],
])("a server leaves on %s, and ends its jobs first", async (_, end, code) => {
  const place = project();
  const { child, done } = place.start(["server", "shell"], { stdin: null });
  const send = (id, method, params) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  send(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: INFO });
  send(2, "tools/call", { name: "run", arguments: { command: "echo $$ > pid; exec sleep 600" } });
  const pid = await until(() => place.exists("pid") && place.read("pid").trim());
  end(child);
  expect(await done).toMatchObject({ code, stderr: "" });
  expect(isRunning(pid)).toBe(false);
});

test.each([
  [["filesytem"], 'Did you mean "filesystem"?'],
  [["filesystem", "nowhere"], "nowhere is not a folder"],
  [["filesystem", "--hide secrets"], "two items of `args`: [--hide, secrets]."],
  [["filesystem", "--hid", "x"], "Unknown option '--hid'. Usage: filesystem [FOLDER…] [--hide GLOB]…"],
])("server %j is bad usage", async (args, message) => {
  expect(await project().run(["server", ...args])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("the example of a custom server runs from its agent.yaml, with no key", async () => {
  const place = project();
  const args = [
    "run",
    "--config",
    "agent.yaml",
    "-m",
    "script/script.yaml",
    "--output-format",
    "stream-json",
    "Roll two dice.",
  ];
  const { code, stdout } = await place.run(args, { cwd: join(ROOT, "examples/custom-server") });
  expect(stdout).toMatch(/Rolled [1-6], [1-6]/);
  expect(code).toBe(0);
});
