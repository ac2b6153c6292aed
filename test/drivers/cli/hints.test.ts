import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentProject, calls, testHost } from "../../support/agent.ts";
import { project } from "../../support/project.ts";

/** The arguments of the first hint that starts with these words, as a shell reads them. */
function hinted(text, start) {
  const line = new RegExp(`maitre (${start}[^\`\n]*)`).exec(text)?.[1];
  expect(line, text).toBeDefined();
  return execFileSync("sh", ["-c", `printf '%s\\n' ${line}`], { encoding: "utf8" })
    .trimEnd()
    .split("\n");
}

test("a command after a flag is never sent to the model as a prompt", async () => {
  const { run, api } = await agentProject(["Done."], { "other.yaml": "agents: { test: { description: Tests. } }" });
  for (const args of [
    ["-y", "undo"],
    ["--json", "sessions"],
    ["-m", "claude-a", "resume", "last", "Go on."],
  ]) {
    const { code, stderr } = await run(args);
    expect([code, stderr]).toEqual([2, expect.stringContaining("is a command, so it comes before the flags")]);
  }
  expect((await run(["--config=other.yaml", "--workspace", ".", "check"])).stdout).toContain("other.yaml: valid");
  expect(api.requests).toEqual([]);
  expect((await run(["--config", "other.yaml", "--agent", "test", "Go on."])).stdout).toBe("Done.\n");
});

test("--config before a command is not passed to a server, and the hints that follow keep it", async () => {
  const { run, read } = project({ "agent.yaml": "servers: {}\n" });
  const init = await run(["init", "--config", "my agent.yaml"]);
  expect(hinted(init.stdout, "tools")).toEqual(["tools", "--config", "my agent.yaml"]);
  const added = await run(["--config", "my agent.yaml", "add", "x", "--", "some-server", "-v"]);
  expect(read("agent.yaml")).toBe("servers: {}\n");
  expect(read("my agent.yaml")).toContain("args: [-v]");
  expect(hinted(added.stdout, "check")).toEqual(["check", "--config", "my agent.yaml"]);
  const unlocked = await run(["lock", "--check", "--config", "my agent.yaml"]);
  expect(hinted(unlocked.stderr, "lock")).toEqual(["lock", "--config", "my agent.yaml"]);
});

test("the hint to record again keeps the config, the model and the filter", async () => {
  const cases = { name: "it's one", prompt: "Go.", expect: { stop: "completed" } };
  const { run } = await agentProject(["Done."], { "other.yaml": "instructions: Other.", "a b.test.yaml": cases });
  const args = ["test", "--config", "other.yaml", "-m", "claude-sonnet-5-6", "--filter", "it's"];
  const stale = await run(args);
  expect((await run(hinted(stale.stdout.split("as it is now")[1], "test"))).code).toBe(0);
  expect((await run(args)).code).toBe(0);
});

test("an empty or a short word names no session", async () => {
  const { host, run, log } = await testHost(["One."]);
  const { session } = await host.run("first");
  for (const given of ["", session.slice(0, 1), session.slice(0, 3)]) {
    expect((await run(["sessions", "rm", given])).code).toBe(2);
  }
  expect(log(session).at(-1).reason).toBe("completed");
  expect((await run(["sessions", "rm", session.slice(0, 4)])).stderr).toContain(`Removed ${session}`);
});

test("a run that stored nothing names no session to resume", async () => {
  const { run } = await agentProject([], { "agent.yaml": { state: "./state" }, "state/sessions": "a file" });
  const { code, stderr } = await run(["run", "Go."]);
  expect(code).not.toBe(0);
  expect(stderr).not.toMatch(/maitre resume|· session/);
});

test("the rule for a refused call is for the config that was used", async () => {
  const replies = [calls(["files__write_file", { path: "a.txt", content: "a" }]), "No."];
  const servers = { files: { builtin: "filesystem" } };
  const { run, dir } = await agentProject([...replies, ...replies], { "other.yaml": { servers } });
  expect((await run(["run", "--config", "other.yaml", "Go."])).stderr).toContain("add this to other.yaml:");
  rmSync(join(dir, "agent.yaml"));
  expect((await run(["run", "Go."])).stderr).toContain("run `maitre init` and add this to its agent.yaml:");
});

test("an empty list says what was asked, and nothing of a server that failed", async () => {
  const servers = { files: { builtin: "filesystem" }, gone: { command: "no-such-program" } };
  const { run } = project({ "agent.yaml": { servers } });
  expect((await run(["prompts", "files"])).stderr).toBe('Server "files" offers no prompts.\n');
  const failed = await run(["resources", "gone"]);
  expect([failed.code, failed.stderr]).toEqual([3, expect.not.stringContaining("offers")]);
});
