import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../../support/project.ts";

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
