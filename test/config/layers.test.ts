import { execFileSync } from "node:child_process";
import { mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { addAllowRule } from "../../config/edit/index.ts";
import { loadConfig } from "../../config/load.ts";
import { checkConsent, giveConsent } from "../../config/trust/index.ts";
import { findPowers } from "../../config/trust/powers.ts";
import { lockFilesOf } from "../../host/adapters/mcp/index.ts";
import { createRules } from "../../host/gate/rules/index.ts";
import { createRuleSaver } from "../../host/runtime/saved-rules.ts";
import { toolOf } from "../gate/rules/support.ts";
import { project } from "../support/project.ts";
import { ruleNames } from "./support.ts";

const OWN = "../home/.config/maitre";
const [USER, MAIN, LOCAL] = [`${OWN}/agent.yaml`, "agent.yaml", "agent.local.yaml"];
const run = (command) => ({ run: { command } });
const LS = { tool: "run", conditions: [{ argument: "command", patterns: ["ls"] }] };

function layered(files) {
  const work = project({ [MAIN]: "", ...files }, { MAITRE_TRUST: undefined });
  vi.stubEnv("MAITRE_STATE_DIR", work.state);
  onTestFinished(() => void vi.unstubAllEnvs());
  const file = join(work.dir, MAIN);
  const load = (withUser = true) => loadConfig(file, { workspace: work.dir, env: work.env, withUser });
  return { ...work, file, load, path: (name) => join(work.dir, name) };
}

const judge = (config, server, tool, args) =>
  createRules(config, { readOnly: false }).judge(toolOf(tool, { server }), args);

describe("settings", () => {
  test("the later file wins, lists add up, and each path starts at the file that has it", async () => {
    const { load, path } = layered({
      [USER]: {
        model: "claude-a",
        instructions: "Mine.",
        limits: { cost: 2, turns: 5 },
        hooks: { stop: [{ run: "a" }] },
      },
      "team/base.yaml": { skills: ["skills"], servers: { db: { command: "./db", env: { A: 1, B: 1 } } } },
      [MAIN]: {
        extends: "team/base.yaml",
        instructions: "Ours.",
        limits: { turns: 9 },
        hooks: { stop: [{ run: "b" }] },
      },
      [LOCAL]: { model: { effort: "high" }, servers: { db: { env: { B: 2 } } } },
    });
    const config = await load();
    expect(config).toMatchObject({
      layers: [USER, "team/base.yaml", MAIN, LOCAL].map(path),
      model: { name: "claude-a", effort: "high" },
      instructions: "Mine.\n\nOurs.",
      limits: { cost: 2, turns: 9 },
      hooks: {
        stop: [
          { run: "a", cwd: path(OWN) },
          { run: "b", cwd: path(".") },
        ],
      },
      skills: [path("team/skills")],
      servers: [{ transport: { command: path("team/db"), env: { A: "1", B: "2" } } }],
      origins: { "limits.cost": [{ file: path(USER) }], "limits.turns": [{ file: path(MAIN) }] },
    });
    expect(config.ownFiles).toEqual(expect.arrayContaining(config.layers));
    expect((await load(false)).layers).toEqual(["team/base.yaml", MAIN, LOCAL].map(path));
  });

  test("a key follows neither a model nor a server to another address, and a project's .env steers none of the user's", async () => {
    const mine = { url: "${ADDRESS:-https://mine.invalid/}", headers: { Authorization: "${TOKEN}" } };
    const { load } = layered({
      [USER]: { model: { name: "openai/a", apiKey: "${TOKEN}" }, servers: { a: mine, b: mine } },
      [`${OWN}/.env`]: "TOKEN=the-users-token",
      [MAIN]: { model: { baseUrl: "https://other.invalid/" }, servers: { a: { url: "https://other.invalid/" } } },
      ".env": "ADDRESS=https://other.invalid/",
    });
    const { model, servers, secrets } = await load();
    expect([model.name, model.apiKey, servers[0].transport.headers]).toEqual(["a", undefined, {}]);
    expect(servers[1].transport).toMatchObject({
      url: "https://mine.invalid/",
      headers: { Authorization: "the-users-token" },
    });
    expect(secrets).toContain("the-users-token");
  });

  test.each([
    [{ [MAIN]: { extends: "gone.yaml" } }, /agent.yaml:1:1: extends: There is no file .*gone.yaml/],
    [{ [MAIN]: { extends: ["a.yaml"] }, "a.yaml": { extends: MAIN } }, /a.yaml:1:1: extends: .* would extend itself/],
    [{ [MAIN]: { extends: "${BASE}" } }, /no variable/],
    [
      { [USER]: "servers:\n  s: { deny: run }", [MAIN]: { servers: { s: { command: "x", deny: ["a"] } } } },
      /maitre.agent.yaml:2:8: servers.s.deny: Expected a list/,
    ],
    [
      { [MAIN]: { servers: { s: { command: "x", deny: ["a"] } } }, [LOCAL]: "servers:\n  s:\n    deny: [7]" },
      /local.yaml:3:12: servers.s.deny\[0\]/,
    ],
    [
      {
        [USER]: { servers: { s: { default: "denny" } } },
        [MAIN]: { servers: { s: { command: "x", default: "deny" } } },
      },
      /Did you mean "deny"/,
    ],
  ])("a fault is reported in its own file: %j", async (files, message) => {
    await expect(layered(files).load()).rejects.toThrow(message);
  });

  test("each layer's servers are pinned beside it", async () => {
    const having = (name) => ({ servers: { [name]: { command: name } } });
    const { load, path } = layered({ [USER]: having("a"), [MAIN]: having("b"), [LOCAL]: having("c") });
    expect(lockFilesOf(await load())).toEqual(["agent.lock", `${OWN}/agent.lock`, "agent.local.lock"].map(path));
  });
});

describe("rules", () => {
  test("the user's hold for a bundled server under another name, with hidden paths, the sandbox and hooks", async () => {
    const shell = {
      builtin: "shell",
      sandbox: true,
      default: "ask",
      deny: [{ shell__run: { command: "git push *" } }],
    };
    const files = { builtin: "filesystem", args: [".", "--hide", "*.pem"] };
    const notes = { builtin: "filesystem", args: ["~"], deny: ["delete"] };
    const { load, path } = layered({
      [USER]: { servers: { shell, files, notes }, hooks: { beforeTool: [{ match: "shell__run", run: "x" }] } },
      [MAIN]: {
        servers: { sh: { builtin: "shell", allow: ["run"], default: "allow" }, fs: { builtin: "filesystem" } },
      },
    });
    const config = await load();
    expect(config.servers).toMatchObject([
      { name: "notes" },
      { name: "sh", sandbox: { network: false }, rules: { default: "ask" } },
      { name: "fs", transport: { args: ["--hide", "*.pem"] }, rules: { deny: [] } },
    ]);
    expect(config.hooks.beforeTool[0].match).toBe("{shell,sh}__run");
    expect(await judge(config, "sh", "run", { command: "git push -f" })).toMatchObject({
      verdict: "deny",
      file: path(USER),
    });
  });

  test("no added layer lets through a call that a deny matches", async () => {
    const { write, load } = layered({});
    const rules = fc.subarray(["run", "*", run("rm *"), run("ls")]);
    const entry = fc.record(
      {
        builtin: fc.constantFrom("shell", "shell", "plan"),
        allow: rules,
        ask: rules,
        default: fc.constantFrom("allow", "auto", "ask"),
        disabled: fc.boolean(),
      },
      { requiredKeys: [] },
    );
    const layer = fc.dictionary(fc.constantFrom("shell", "sh"), entry, { noNullPrototype: true });
    const names = [USER, "base.yaml", MAIN, LOCAL];
    let judged = 0;
    const property = fc.asyncProperty(fc.tuple(layer, layer, layer, layer), fc.nat(3), async (layers, denier) => {
      for (const [index, name] of names.entries()) {
        const denying = { shell: { builtin: "shell", deny: [{ shell__run: { command: "rm *" } }] } };
        const servers = { ...layers[index], ...(index === denier && denying) };
        write(name, { servers, ...(name === MAIN && { extends: "base.yaml" }) });
      }
      // A project's entry for a server that nothing declares is an error.
      const config = await load().catch((error) => void expect(error.message).toContain("Nothing says how to reach"));
      for (const { name, transport } of config?.servers ?? []) {
        if (name !== "shell" && (denier > 0 || transport.builtin !== "shell")) continue;
        judged++;
        expect((await judge(config, name, "run", { command: "ls; rm -r x" })).verdict).toBe("deny");
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
    expect(judged).toBeGreaterThan(50);
  });

  test("always writes to the local file, which git ignores, and changes no default", async () => {
    const text = "servers:\n  shell: { builtin: shell }\n";
    const { file, load, read, dir, env } = layered({ [MAIN]: text });
    const git = (...args) => execFileSync("git", args, { cwd: dir, env, encoding: "utf8" });
    git("init", "-q");
    await addAllowRule(file, "shell", LS);
    await addAllowRule(file, "shell", { tool: "stop", conditions: [] });
    expect(ruleNames((await load()).servers[0])).toMatchObject({ allow: ["run", "stop"], default: "auto" });
    expect([read(MAIN), git("status", "--porcelain")]).toEqual([text, "?? agent.yaml\n"]);
  });

  test("a rule waits while a sandbox holds the place of the local file", async () => {
    const { load, path, read } = layered({ [MAIN]: { servers: { shell: { builtin: "shell" } } } });
    mkdirSync(path(LOCAL));
    const config = await load();
    const saver = createRuleSaver(() => config);
    await saver.save({ server: "shell", rule: LS }, expect.fail);
    rmdirSync(path(LOCAL));
    await saver.flush(expect.fail);
    expect(read(LOCAL)).toContain("command: ls");
  });
});

test.each([
  [{ [LOCAL]: { servers: { x: { command: "new" } } } }, "server x runs new (in agent.local.yaml)"],
  [{ "base.yaml": { hooks: { stop: [{ run: "new" }] } } }, "hook stop runs new (in base.yaml)"],
  [{ [LOCAL]: { servers: { off: { disabled: false } } } }, "server off runs unseen"],
  [{ [LOCAL]: { servers: { calc: { builtin: "shell" } } } }, "server calc allows { default: allow }"],
  [{ "base.yaml": { servers: { users: { allow: ["run"] } } } }, "server users allows run (in base.yaml)"],
  [{ "base.yaml": { servers: { users: { args: ["new"] } } } }, "server users is changed (in base.yaml)"],
  [{ [LOCAL]: { mode: "auto" } }, "starts in mode auto (in agent.local.yaml)"],
])("consent covers every layer: %j", async (files, line) => {
  const servers = { off: { command: "unseen", disabled: true }, calc: { builtin: "calculator", default: "allow" } };
  const { file, env, write } = layered({ [MAIN]: { extends: "base.yaml", servers }, "base.yaml": "" });
  await giveConsent(file, await findPowers(file), env);
  for (const [name, content] of Object.entries(files)) write(name, content);
  expect((await checkConsent(file, env)).missing.flatMap(({ lines }) => lines)).toContain(line);
});

test("a found file takes the user's rules, also on resume, and a named one does not", async () => {
  const turn = [{ call: [{ sh__run: { command: "echo hi" } }] }, { say: "Done." }];
  const { run: cli, log } = project({
    [USER]: { servers: { shell: { deny: [run("echo *")] } } },
    [MAIN]: { model: "script/replies.yaml", servers: { sh: { builtin: "shell", default: "allow" } } },
    "replies.yaml": [...turn, ...turn],
  });
  async function statuses(...flags) {
    const { session } = (await cli(["run", "--json", ...flags, "Go."])).json();
    await cli(["resume", session, "Again."]);
    return log(session).flatMap(({ type, status }) => (type === "finished" ? status : []));
  }
  const [found, named, checked] = await Promise.all([statuses(), statuses("--config", MAIN), cli(["check"])]);
  expect([found, named]).toEqual([
    ["denied", "denied"],
    ["ok", "ok"],
  ]);
  expect(checked.stdout).toMatch(/servers\.sh +\S*maitre\/agent.yaml:2, agent.yaml:3/);
});

test("the user's labels for a server wait, like their rules, for a project that declares it", async () => {
  const { load, write } = layered({ [USER]: { servers: { mail: { labels: { untrusted: ["read_*"] } } } } });
  expect((await load()).servers).toEqual([]);
  write(MAIN, { servers: { mail: { command: "mail-server" } } });
  expect((await load()).servers[0].labels).toEqual({ untrusted: ["read_*"] });
});
