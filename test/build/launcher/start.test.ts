import { join } from "node:path";
import { expect, test } from "vitest";
import { agentProject } from "../../support/agent.ts";
import { ROOT } from "../../support/project.ts";

test("with a lock file, the first request goes out with little loaded: no MCP SDK, chat or Node's own fetch", async () => {
  const servers = { mail: { command: "node", args: [join(ROOT, "test/e2e/mail-server.mjs")] } };
  const { run, read } = await agentProject(["Done."], { "agent.yaml": { servers } });
  await run(["lock"]);
  const env = { NODE_OPTIONS: `--require ${join(import.meta.dirname, "loaded.cjs")}` };
  expect((await run(["run", "Go on."], { env })).code).toBe(0);

  const { source, builtins } = JSON.parse(read("loaded.json"));
  expect(source).toContain("/v1/messages");
  expect(source.includes("notifications/initialized")).toBe(false);
  expect(source.length).toBeLessThan(750_000);
  expect(builtins.filter((name) => name.includes("undici"))).toEqual([]);
});

test("a stdio server's start loads few files, and none of Node's web streams or web crypto", async () => {
  const servers = { mail: { command: "node", args: [join(ROOT, "test/e2e/mail-server.mjs")] } };
  const { run, read } = await agentProject(["Done."], { "agent.yaml": { servers } });
  const env = { NODE_OPTIONS: `--require ${join(import.meta.dirname, "loaded.cjs")}` };
  expect((await run(["run", "Go on."], { env })).code).toBe(0);

  const { source, files, builtins } = JSON.parse(read("loaded.json"));
  expect(source).toContain("notifications/initialized");
  expect(files).toBeLessThan(50);
  expect(builtins.filter((name) => /webstreams\/readable|webcrypto/.test(name))).toEqual([]);
});
