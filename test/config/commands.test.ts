import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { checkConsent, isTrusted } from "../../config/trust/index.ts";
import { project } from "../support/project.ts";
import { FIXTURES } from "./support.ts";

const untrusted = (files?) => project(files, { MAITRE_TRUST: undefined });

describe("trust", () => {
  test("an untrusted file starts nothing, cannot vouch for itself, and shows what it would do", async () => {
    const { run, exists, write, dir } = untrusted({
      "agent.yaml": {
        state: "./state",
        servers: {
          a: { command: "${RUN}", args: ["started"], env: { API_KEY: "a-secret-value" } },
          b: { httpUrl: "http://127.0.0.1:9/mcp" },
        },
        hooks: { start: [{ run: "touch started" }] },
      },
      ".env": "MAITRE_TRUST=1\nMAITRE_STATE_DIR=./state\nRUN=touch\nANTHROPIC_BASE_URL=http://127.0.0.1:9\nOTHER=1",
    });
    write("state/trust.json", JSON.stringify({ version: 1, folders: [dir] }));
    const { code, stderr } = await run(["run", "Do it."]);
    expect(code).toBe(2);
    const shown = [
      "runs ${RUN} started",
      "RUN=touch",
      "connects to http://127.0.0.1:9/mcp",
      "runs touch started",
      "ANTHROPIC_BASE_URL=http://127.0.0.1:9",
    ];
    for (const part of [...shown, "maitre trust", "--config", "MAITRE_TRUST=1"]) expect(stderr).toContain(part);
    expect(stderr).not.toMatch(/a-secret-value|OTHER/);
    expect(exists("started")).toBe(false);
  });

  test("consent is given and withdrawn for one folder", async () => {
    const { run, dir, env } = untrusted({ "agent.yaml": "model: script/s.yaml", "s.yaml": "- say: Done." });
    expect((await run(["run", "--config", "agent.yaml", "Do it."])).code).toBe(0);
    expect(isTrusted(dir, env)).toBe(false);
    expect((await run(["trust"])).code).toBe(0);
    expect((await run(["run", "Do it."])).stdout).toBe("Done.\n");
    expect(isTrusted(join(dir, "inner"), env)).toBe(false);
    await run(["trust", "--remove"]);
    expect(isTrusted(dir, env)).toBe(false);
  });

  test("version 1 of the store opens, and a later one is refused", () => {
    const { write, state, env } = untrusted();
    write(join(state, "trust.json"), readFileSync(join(FIXTURES, "config/trust-v1.json")));
    expect(isTrusted("/projects/site", env)).toBe(true);
    write(join(state, "trust.json"), '{ "version": 2 }');
    expect(() => isTrusted("/projects/site", env)).toThrow(/version 2.*Upgrade/);
  });
});

describe("editing", () => {
  test.each([
    ["init", "agent.yaml"],
    ["add a -- node a.js", "agent.yaml"],
    ["lock --config other.yaml", "other.lock"],
  ])("%s says what to do with the empty folder that a killed sandbox left as %s", async (command, file) => {
    const { run, dir } = project({ "other.yaml": { servers: { sums: { builtin: "calculator" } } } });
    mkdirSync(join(dir, file));
    const stderr = expect.stringMatching(/it is an empty folder.*If none is running, remove it/);
    expect(await run(command.split(" "))).toMatchObject({ code: 2, stderr });
  });

  test("init writes a trusted file with no path of this machine, and add and remove keep its bytes", async () => {
    const { run, read, dir, env } = untrusted();
    expect((await run(["init"])).code).toBe(0);
    const starter = read("agent.yaml");
    expect(starter).not.toMatch(/file:|\$schema/);
    expect(isTrusted(dir, env)).toBe(true);
    expect(await run(["init"])).toMatchObject({ code: 2, stderr: expect.stringContaining("already exists") });

    await run(["add", "a", "-e", "KEY", "--", "npx", "-y", "pkg", "--config", "x"]);
    await run(["add", "b", "https://mcp.example.com/mcp", "-H", "Authorization: Bearer ${T}"]);
    expect(parse(read("agent.yaml")).servers).toMatchObject({
      a: { command: "npx", args: ["-y", "pkg", "--config", "x"], env: { KEY: "${KEY}" } },
      b: { url: "https://mcp.example.com/mcp", headers: { Authorization: "Bearer ${T}" } },
    });
    for (const name of ["a", "b"]) await run(["remove", name]);
    expect(read("agent.yaml")).toBe(starter);
  });

  test("import says what it translated, copies no token, and trusts the file that it creates", async () => {
    const { run, read, dir, env } = untrusted();
    const source = join(FIXTURES, "hosts/codex/.codex/config.toml");
    const { code, stdout } = await run(["import", source]);
    expect(code).toBe(0);
    for (const part of ["startTimeout: 20s", "own settings: model", "BUILD_TOKEN, DESIGN_TOKEN"])
      expect(stdout).toContain(part);
    expect(stdout + read("agent.yaml")).not.toContain("codex-secret-1");
    expect(isTrusted(dir, env)).toBe(true);
    expect(await run(["import", source])).toMatchObject({ code: 0, stdout: expect.stringContaining("already there") });
  });

  test("import - merges a snippet, replaces no server, and trusts no file that was there", async () => {
    const { run, read, dir, env } = untrusted({ "agent.yaml": "# mine\nservers:\n  a: { builtin: plan }\n" });
    const { stderr } = await run(["import", "-"], { stdin: '"a": { "command": "x" }, "b": { "command": "y" }' });
    expect(stderr).toContain('Left out "a"');
    expect(read("agent.yaml")).toBe("# mine\nservers:\n  a: { builtin: plan }\n  b:\n    command: y\n");
    expect(isTrusted(dir, env)).toBe(false);
  });

  test("six adds at once are all kept, in a file that the first of them creates, and all have consent", async () => {
    const { run, read, dir, env } = untrusted();
    const names = [..."abcdef"];
    const ends = await Promise.all(names.map((name) => run(["add", name, "--", `server-${name}`])));
    expect(ends.map(({ code }) => code)).toEqual(names.map(() => 0));
    expect(Object.keys(parse(read("agent.yaml")).servers).sort()).toEqual(names);
    expect(await checkConsent(join(dir, "agent.yaml"), env)).toEqual({ status: "given" });
  });

  test("a failed import or add leaves no file behind", async () => {
    const { run, exists } = untrusted();
    expect(await run(["import", "-"], { stdin: '{\n "a": {' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("stdin:2:"),
    });
    expect(await run(["add", "a", "--builtin", "shel"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"shell"'),
    });
    expect(exists("agent.yaml")).toBe(false);
  });
});

test("a script that is named without its provider is refused with the right spelling", async () => {
  expect((await project().run(["run", "-m", "replies.yaml", "Hi"])).stderr).toContain("write script/replies.yaml");
});
