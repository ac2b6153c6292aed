import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../../support/project.ts";
import { rulesFor } from "./support.ts";

const FILE_SERVER = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

function withOther(rules = {}) {
  const files = { builtin: "filesystem", args: [".", "--hide", "secrets"] };
  const other = { command: process.execPath, args: [FILE_SERVER, "."], ...rules };
  const work = project({ "agent.yaml": { servers: { files, other } }, "secrets/pay": "91000", open: "hello" });
  symlinkSync("secrets", join(work.dir, "link"));
  const explain = async (tool, args) =>
    JSON.parse((await work.run(["explain", "--json", tool, JSON.stringify(args)])).stdout);
  return { ...work, explain };
}

test.each([{}, { allow: ["read_*"] }])("under %j, another server asks for a hidden path", async (rules) => {
  const { explain } = withOther(rules);
  const asks = { verdict: "ask", rule: "--hide" };
  expect(await explain("other__read_text_file", { path: "link/pay" })).toMatchObject(asks);
  expect(await explain("other__read_multiple_files", { paths: ["open", "secrets/pay"] })).toMatchObject(asks);
  expect(await explain("other__read_text_file", { path: "open" })).toMatchObject({ verdict: "allow" });
});

test("a rule on the path gives it to the other server, and explain knows that the bundled one refuses", async () => {
  const { explain } = withOther({ allow: [{ read_text_file: { path: "secrets/**" } }] });
  expect(await explain("other__read_text_file", { path: "secrets/pay" })).toMatchObject({ verdict: "allow" });
  expect(await explain("files__read_file", { path: "secrets/pay" })).toMatchObject({ verdict: "deny", rule: "--hide" });
  expect(await explain("files__read_file", { path: "open" })).toMatchObject({ verdict: "allow" });
});

test.each([
  { ignore: ["secrets"] },
  { servers: { files: { builtin: "filesystem", hide: ["secrets"] } } },
  { servers: { files: { builtin: "filesystem", sandbox: { hide: ["secrets"] } } } },
])("%j is told how to hide files", async (config) => {
  expect((await project({ "agent.yaml": config }).run(["check"])).stderr).toContain("args: [., --hide, secrets]");
});

test("a call on a hidden path is logged as refused, and a link to one can be deleted", async () => {
  const { run, write, exists, log } = withOther();
  const call = [{ files__read_file: { path: "link/pay" } }, { files__delete: { path: "link" } }];
  write("script.yaml", [{ call }, { say: "Done." }]);
  const { session, denied } = (await run(["run", "-m", "script/script.yaml", "--yes", "--json", "Go"])).json();
  expect(log(session).filter(({ type }) => type === "decision")).toMatchObject([
    { verdict: "deny", by: "rule", rule: "--hide" },
    { verdict: "allow" },
  ]);
  expect(denied).toMatchObject([{ tool: "files__read_file" }]);
  expect(["link", "secrets/pay"].filter(exists)).toEqual(["secrets/pay"]);
});

test("a path in place of a tool's name stops a run before any call", async () => {
  const files = { builtin: "filesystem", deny: ["secrets/**"] };
  const script = [{ call: [{ files__read_file: { path: "secrets/pay" } }] }, { say: "Done." }];
  const { run } = project({ "agent.yaml": { servers: { files } }, "secrets/pay": "91000", "script.yaml": script });
  const commands = ["check", "call files__read_file path=secrets/pay", "run -m script/script.yaml Go"];
  for (const command of commands) {
    const { code, stdout, stderr } = await run(command.split(" "));
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('`"*": { path: "secrets/**" }`') });
    expect(stdout + stderr).not.toMatch(/91000|→/);
  }
});

test.each([
  [{ command: "some-server", args: [".", "--hide", "secrets"] }, "sandbox: { hide: [secrets] }"],
  [{ command: "some-server", args: [".", "--hide secrets"] }, 'deny: ["*": { path: secrets }]'],
  [{ builtin: "shell", args: ["--hide", "secrets"] }, "sandbox: { hide: [secrets] }"],
  [{ url: "https://files.example.com/mcp", args: ["--hide", "secrets"] }, 'deny: ["*": { path: secrets }]'],
])("--hide for %j is an error that shows what would work", async (other, form) => {
  const { code, stderr } = await project({ "agent.yaml": { servers: { other } } }).run(["check"]);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(form) });
});

test.each([
  ["maitre", "server", "filesystem", ".", "--hide", "secrets"],
  ["some-server", "--hide=banner"],
  ["some-server", "--hide", "--quiet"],
])("a program's own --hide is passed on: %s %s %s", async (command, ...args) => {
  expect((await rulesFor({ command, args })).config.servers[0].transport.args).toEqual(args);
});
