import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../../config/load.ts";
import { createSystem } from "../../../host/adapters/system/index.ts";
import { createRules } from "../../../host/gate/rules/index.ts";
import { createSurroundings } from "../../../host/runtime/surroundings.ts";
import { project } from "../../support/project.ts";
import { toolOf } from "./support.ts";

const CLEAN = { sources: {}, knows: () => false };
const EXPOSED = { sources: { untrusted: "a page", private: "a file" }, knows: () => false };
const add = (files, more = {}) => ({ repo_path: ".", files, ...more });

/** A session in which `git_add` was approved for the workspace. */
async function granted(server = {}, mode = "ask") {
  const files = { builtin: "filesystem", args: [".", "--hide", "secrets"] };
  const work = project({ "agent.yaml": { servers: { files, s: { command: "git-server", ...server } } }, "src/a": "" });
  symlinkSync(work.home, join(work.dir, "out"));
  const config = await loadConfig("agent.yaml", { workspace: work.dir, env: work.env });
  const surroundings = createSurroundings(config, createSystem(work.env).spawn);
  let current = "ask";
  const rules = createRules(config, { readOnly: false, modes: { current: () => current, surroundings } });
  const offer = async (args, flow = CLEAN) => (await rules.judge(toolOf("git_add"), args, [], flow)).prefix;
  const grant = await offer(add(["first"]));
  current = mode;
  const judge = (args, flow = CLEAN, tool = "git_add") => rules.judge(toolOf(tool), args, [grant], flow);
  return { grant, offer, judge };
}

test("one approval covers the tool for any path in the workspace, and no other tool", async () => {
  const { judge, grant } = await granted();
  expect(grant.rule.conditions.map(({ patterns }) => patterns)).toEqual([["**"], ["**"]]);
  for (const args of [add(["src/a", "new/b"]), add(["."]), add(["a"], { repo_path: "src" })])
    expect(await judge(args)).toMatchObject({ verdict: "allow" });
  expect(await judge(add(["src/a"]), CLEAN, "git_rm")).toMatchObject({ verdict: "ask" });
});

test.each([
  [add(["src/a", "../b"]), "default: auto"],
  [add(["out/b"]), "default: auto"],
  [add(["a"], { repo_path: "/" }), "default: auto"],
  [add([".git/hooks/pre-commit"]), "default: auto"],
  [add(["a"], { log_file: "~/log" }), "default: auto"],
  [add(["a"], { options: { output: "../log" } }), "default: auto"],
  [add(["a"], { command: "make" }), "default: auto"],
  [add(["agent.yaml"]), "maitre's own files"],
  [add(["secrets/pay"]), "--hide"],
  [add(["vendor/a"]), 'ask: "*": { path: "vendor/**" }'],
])("%j still asks", async (args, rule) => {
  const { judge } = await granted({ ask: [{ "*": { path: "vendor/**" } }] });
  const verdict = await judge(args);
  expect(verdict).toMatchObject({ verdict: "ask", rule });
  expect(verdict.prefix).toBeUndefined();
});

test("a deny rule and plan mode still refuse", async () => {
  const denying = await granted({ deny: [{ "*": { path: "*.pem" } }] });
  expect(await denying.judge(add(["src/a.pem"]))).toMatchObject({ verdict: "deny" });
  expect(await (await granted({}, "plan")).judge(add(["src/a"]))).toMatchObject({ verdict: "deny" });
});

test("the flow rule still asks, and then does not offer the workspace", async () => {
  const { judge, offer } = await granted({ labels: { sends: ["git_add"] } });
  expect(await judge(add(["src/a"]))).toMatchObject({ verdict: "allow" });
  expect(await judge(add(["src/a"]), EXPOSED)).toMatchObject({ verdict: "ask", rule: "flow: auto" });
  expect(await offer(add(["src/a"]), EXPOSED)).toBeUndefined();
});

test("it is not offered where it would add nothing, or for a server whose files are elsewhere", async () => {
  expect(await (await granted()).offer({ repo_path: ".", message: "Fix" })).toBeUndefined();
  expect((await granted({ command: undefined, url: "https://git.example.com/mcp" })).grant).toBeUndefined();
});
