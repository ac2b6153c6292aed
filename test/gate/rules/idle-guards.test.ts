import { expect, test } from "vitest";
import { refuseIdleGuards } from "../../../host/gate/rules/idle-guards.ts";
import { rulesFor, toolOf } from "./support.ts";

const files = { "vault/key": "" };

test.each([
  ["secrets/**", "path", '`"*": { path: "secrets/**" }`'],
  ["*.pem", "path", '`"*": { path: "*.pem" }`'],
  ["vault", "path", '`"*": { path: vault }`'],
  ["Read(./.env)", "path", '`"*": { path: ./.env }`'],
  ["rm -rf *", "command", '`use: { command: "rm -rf *" }`'],
  ["Bash(npm test:*)", "command", '`use: { command: "npm test *" }`'],
  ["secrets/**", "command", "sandbox: { hide: [secrets] }"],
  ["example.com", "url", '`"*": { url: example.com }`'],
])("a guard with %s for a tool, where tools take a %s, is an error", async (rule, argument, form) => {
  for (const list of ["deny", "ask"]) {
    const { config } = await rulesFor({ [list]: [rule] }, { files });
    expect(() => refuseIdleGuards([toolOf("use", { properties: { [argument]: {} } })], config)).toThrow(form);
  }
});

test("a guard may name a tool that looks like a path, or one that the server lacks today", async () => {
  const { config } = await rulesFor({ deny: ["repos/delete", "admin.drop", "vault", "drop_*"] }, { files });
  const tools = ["repos/delete", "admin.list", "vault"].map((name) => toolOf(name));
  expect(() => refuseIdleGuards(tools, config)).not.toThrow();
});
