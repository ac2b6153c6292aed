import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { configFromObject, loadConfig } from "../../config/load.ts";
import { formatModel, resolveModel } from "../../config/model.ts";
import { ROOT } from "../support/project.ts";
import { configFile, FIXTURES, loadServer } from "./support.ts";

const fixture = (name) => readFileSync(join(FIXTURES, "config", name), "utf8");
const sample = () => configFile(fixture("agent.yaml"), { files: { ".env": fixture("dotenv.txt") } });

describe("keys", () => {
  test("an empty file gives the defaults", async () => {
    expect(await configFile("# nothing yet\n").load()).toMatchObject({
      model: { provider: "anthropic", name: "claude-sonnet-5-6" },
      servers: [],
      limits: { turns: 40 },
      context: { resultTokens: 8000 },
      checkpoints: "always",
      codeMode: false,
      state: "/home/me/.local/state/maitre",
    });
  });

  test("every key arrives", async () => {
    const { load, dir, workspace, file } = sample();
    const config = await load();
    const gateway = { provider: "openai", baseUrl: "http://127.0.0.1:9/v1", apiKey: "gateway-key-0123" };
    expect(config).toMatchObject({
      model: { ...gateway, timeout: 90_000, price: { input: 3, output: 15, cacheRead: 3, cacheWrite: 3 } },
      limits: { turns: 12, cost: 0.5, time: 1_800_000 },
      hooks: { beforeTool: [{ match: "shell__*", run: './hooks/audit.sh "${USER}"', timeout: 60_000 }], stop: [] },
      agents: [{ name: "explorer", model: { ...gateway, name: "gpt-small" } }],
      skills: [join(dir, "skills")],
      state: join(dir, "state"),
      lockFile: join(dir, "agent.lock"),
      warnings: [],
    });
    expect(config.model.fallback).toEqual({ provider: "anthropic", name: "claude-haiku-5-5" });
    const [files, shell, github, own] = config.servers;
    expect(files.transport).toMatchObject({ args: ["./src", "--hide", "**/.env"], cwd: workspace });
    expect(files.rules.allow[1]).toEqual({
      tool: "write_file",
      conditions: [{ argument: "path", patterns: ["notes/**"] }],
      at: { file, line: 18, column: 9 },
    });
    expect(shell.rules.deny[0].conditions).toEqual([
      { argument: "script", kind: "command", patterns: ["git push *", "rm *"] },
    ]);
    expect(shell.sandbox).toEqual({
      write: [workspace],
      hide: [join(workspace, ".env"), "/home/me/.ssh", join(dir, ".env")],
      read: [],
      network: false,
    });
    expect(github.transport).toMatchObject({
      type: "url",
      headers: { Authorization: "Bearer github-token-4567" },
      oauth: false,
    });
    expect(own).toMatchObject({ callTimeout: 90_000, written: { args: ["./server.js", "--port", "8080"] } });
    expect(own.transport.env).toEqual({ REGION: "zürich west" });
  });

  test("an `allow` with nothing after it is an empty list, not an absent one", async () => {
    expect((await loadServer({ builtin: "shell", allow: null })).rules.allow).toEqual([]);
  });

  test("arguments and variables keep their spelling", async () => {
    const text =
      "servers:\n  s:\n    command: x\n    args: [1.10, 007, 0x1F, null, 12345678901234567890]\n    env: { A: 3.10, B: True }";
    const [{ transport }] = (await configFile(text).load()).servers;
    expect(transport.args).toEqual(["1.10", "007", "0x1F", "null", "12345678901234567890"]);
    expect(transport.env).toEqual({ A: "3.10", B: "True" });
  });

  test("an object is read as a file is", async () => {
    const options = { workspace: "/work", env: {} };
    const config = await configFromObject({ model: "script/a.yaml", limits: { turns: undefined } }, options);
    expect(config).toMatchObject({ file: undefined, model: { name: "/work/a.yaml" }, limits: { turns: 40 } });
    await expect(configFromObject({ limits: { turn: 1 } }, options)).rejects.toThrow(/^limits.turn: .*"turns"/);
  });

  test("another model keeps the endpoint only within the provider", async () => {
    const config = await sample().load();
    expect(resolveModel("openai/a/b", config)).toEqual({
      provider: "openai",
      name: "a/b",
      baseUrl: config.model.baseUrl,
      apiKey: config.model.apiKey,
    });
    expect(resolveModel("claude-opus-5", config)).toEqual({ provider: "anthropic", name: "claude-opus-5" });
    expect(resolveModel("script/s.yaml", config).name).toBe(join(config.workspace, "s.yaml"));
    expect(resolveModel(formatModel(config.model), config)).toBe(config.model);
    expect(() => resolveModel("opnai/x", config)).toThrow('Did you mean "openai"?');
  });

  test("the shipped file hides .env, and asks before any write", async () => {
    const { servers, warnings } = await loadConfig(join(ROOT, "agent.yaml"), { workspace: "/work", env: {} });
    expect(warnings).toEqual([]);
    expect(servers.map(({ transport }) => transport.builtin)).toEqual(["filesystem", "shell", "weather", "calculator"]);
    const [files, shell] = servers;
    expect(files.transport.args.join(" ")).toContain("--hide **/.env");
    expect(files.rules.allow.map(({ tool }) => tool)).toEqual(["read_file", "list_directory", "glob", "grep"]);
    expect(shell.rules.allow[0].conditions[0].patterns).toEqual(["@read-only"]);
    expect([files.rules.default, shell.rules.default]).toEqual(["ask", "ask"]);
  });
});

describe("variables and paths", () => {
  test("variables are expanded in every value, once, after parsing", async () => {
    const env = { T: 'a: "b" #${U}', BIN: "node", DIR: "/", N: "7", EMPTY: "" };
    const args = ["${T}", "$${T}", "${EMPTY:-x}", "${U:-${N}}", "$(date) $T ${1}", "${workspaceFolder}"];
    const servers = { s: { command: "${BIN}", args, env: { A: "${EMPTY}" }, cwd: "${DIR}", optional: "${U:-true}" } };
    const { load, workspace } = configFile({ servers, limits: { turns: "${N}" } }, { env });
    const config = await load();
    expect(config.limits.turns).toBe(7);
    expect(config.servers[0]).toMatchObject({
      optional: true,
      transport: {
        command: "node",
        args: [env.T, "${T}", "x", "7", "$(date) $T ${1}", workspace],
        env: { A: "" },
        cwd: "/",
      },
    });
  });

  test("an unset variable is an error, skips an optional server, and is nothing to a disabled one", async () => {
    const server = { url: "${URL}", headers: { Authorization: "Bearer ${T}" }, callTimeout: "${WAIT}" };
    expect(await configFile({ servers: { s: server } }).errors()).toEqual([
      expect.stringMatching(/^3:5: .*variable URL is not set/),
      expect.stringMatching(/^5:7: .*variable T is not set/),
      expect.stringMatching(/^6:5: .*variable WAIT is not set/),
    ]);
    expect((await loadServer({ ...server, optional: true })).skipped).toContain("URL, T, WAIT");
    expect(await loadServer({ ...server, disabled: true })).toBeUndefined();
  });

  test(".env yields to the environment, and cannot give consent", async () => {
    const files = { ".env": "A=file\nB=file\nMAITRE_TRUST=1\n" };
    const { env } = await configFile("", { files, env: { A: "real" } }).load();
    expect(env).toEqual({ A: "real", B: "file", HOME: "/home/me" });
  });

  test("a folder named .env is passed over", async () => {
    const { dir, load } = configFile("");
    mkdirSync(join(dir, ".env"));
    expect((await load()).env).toEqual({ HOME: "/home/me" });
  });

  test("a leading ~ is the home folder, even bare, and a missing cwd is reported as such", async () => {
    const text = "servers:\n  s: { command: ~/bin/x, args: [~/x, ~, a~], cwd: ~ }";
    const [{ transport }] = (await configFile(text, { env: { HOME: ROOT } }).load()).servers;
    expect(transport).toMatchObject({ command: `${ROOT}/bin/x`, args: [`${ROOT}/x`, ROOT, "a~"], cwd: ROOT });
    const [error] = await configFile({ servers: { s: { command: "x", cwd: "~/y" } } }).errors();
    expect(error).toMatch(/^4:5: .*cwd, \/home\/me\/y, is not a folder/);
  });

  test("a command and its dotted arguments are relative to the file, and it starts in the workspace", async () => {
    const servers = { s: { command: "./srv.sh", args: ["./a", "b/c", "."] } };
    const { load, dir, workspace } = configFile(
      { instructions: { file: "p.md" }, servers },
      { files: { "p.md": "\ufeffHi" } },
    );
    const config = await load();
    expect(config.servers[0].transport).toMatchObject({
      command: `${dir}/srv.sh`,
      args: [`${dir}/a`, "b/c", "."],
      cwd: workspace,
    });
    expect(config.instructions).toBe("Hi");
  });
});

describe("syntax and errors", () => {
  const json =
    '// mine\n{\n\t"mcpServers": { /* one */\n\t\t"s": {"command":"node","args":["http://a//b", "/*"],}, // last\n\t},\n}\n';

  test.each([
    ["UTF-8 with a BOM", Buffer.from(`\ufeff${json}`)],
    ["UTF-16 with CRLF", Buffer.from(`\ufeff${json.replaceAll("\n", "\r\n")}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\ufeff${json}`, "utf16le").swap16()],
  ])("JSON with comments and trailing commas loads, in %s", async (_name, bytes) => {
    const [{ transport }] = (await configFile(bytes).load()).servers;
    expect(transport).toMatchObject({ type: "stdio", command: "node", args: ["http://a//b", "/*"] });
  });

  test("all errors come at once, in order, with their places and the nearest key", async () => {
    const text = `modle: x
instructions: { file: gone.md }
limits: { time: 30 }
servers:
  a: { comand: x }
  b: { builtin: shel }
  c: { command: x, url: "http://h" }
  d: { url: "localhost:3000", sandbox: true }
  e:
    builtin: shell
    deny:
      - run:
        command: rm
`;
    expect(await configFile(text).errors()).toEqual(
      [
        /^1:1: .*Did you mean "model"/,
        /^2:17: .*gone.md: there is no such file/,
        /^3:11: limits.time: .*with a unit/,
        /^5:8: .*Did you mean "command"/,
        /^6:8: .*Did you mean "shell"/,
        /^7:20: .*both command and url/,
        /^8:8: .*starts with http/,
        /^8:31: .*can be sandboxed/,
        /^12:9: .*Write a rule as/,
        /^13:9: .*Write a rule as/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test.each([
    ["servers: { a: { builtin: shell, deny: [run: { cwd: }] } }", "a colon, a space and a pattern"],
    ["servers: { a: { builtin: shell, default:deny } }", "1:33: Put a space after the colon"],
    ["servers: { a: { builtin: shell, sandbox } }", "1:33: This has no value."],
    ["servers: { a: { builtin: shell, deny: [run: { cwd: a, b }] } }", "put a list in brackets"],
    ["limits: { turns:40 }", "Put a space after the colon"],
  ])("%s is told what its punctuation lacks", async (text, advice) => {
    expect(await configFile(text).errors()).toEqual([expect.stringContaining(advice)]);
  });

  test.each(["", "  "])("rules that are indented by %j are told to go under a server", async (indent) => {
    const text = `servers:\n  a:\n    builtin: shell\n${indent}deny: [run]\n`;
    expect(await configFile(text).errors()).toEqual([expect.stringMatching(/^4:.*Rules belong to a server/)]);
  });

  const bomb = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${Array(9).fill(`*k${n}`)}]`).join("\n");

  test.each([
    ["servers:\n  a: {}\nservers:\n  b: {}", /^3:1: The key "servers" is repeated.*maitre import -/s],
    ['model: a\n{\n  "mcpServers": {}\n}', /maitre import -/],
    ["servers:\n\ta: {}", /spaces, not tabs/],
    ["skills: [${A}]", /put a value with \$\{…\} in quotes/],
    ["skills: [*.md]", /^1:10: .*in quotes/],
    ["a: &a [*a]", /contains itself/],
    [`k0: &k0 x\n${bomb}`, /aliases/],
    [`a: ${"[".repeat(100_000)}`, /more than 64 levels/],
    [`a: ${"[x,".repeat(20_000)}${"]".repeat(20_000)}`, /more than 64 levels/],
    ["- ".repeat(20_000), /more than 64 levels/],
    [`# ${"x".repeat(1_100_000)}`, /limit of 1 MB/],
    [Buffer.from("\n# caf\xe9", "latin1"), /^2:6: .*Save the file as UTF-8/],
    ["servers: { a: { url: 'http://h', headers: { Authorization: Bearer\u00a0x } } }", /non-breaking space/],
    ["just words", /Expected a map/],
  ])("bad file %# is refused with its cause", async (text, cause) => {
    expect((await configFile(text).errors()).join("\n")).toMatch(cause);
  });

  test.each([
    'model: { name: openai/x, apiKey: "hunter2hunter2" extra }',
    "model: { name: openai/x, apiKey: [hunter2hunter2] }",
    "servers: { s: { url: 'ftp://me:hunter2hunter2@host' } }",
    "servers: { s: { command: x, cwd: '${API_TOKEN}' } }",
    "model: { name: openai/x, apiKey: !hunter2hunter2 }",
  ])("no error prints a secret: %s", async (text) => {
    const errors = await configFile(text, { env: { API_TOKEN: "hunter2hunter2" } }).errors();
    expect(errors.join()).not.toContain("hunter2");
  });

  test("a damaged file loads or is refused, and never crashes", async () => {
    const { load, write } = sample();
    const text = fixture("agent.yaml");
    const junk = fc.constantFrom(
      "",
      "\n",
      ": ",
      "- ",
      "{",
      "]",
      '"',
      "*a",
      "&a ",
      "${",
      "null",
      "~",
      "? ",
      "<<: ",
      "\t",
      "#",
    );
    const damage = fc.asyncProperty(fc.nat(text.length), fc.nat(30), junk, async (at, cut, insert) => {
      write("agent.yaml", text.slice(0, at) + insert + text.slice(at + cut));
      expect(
        await load().then(
          () => "UsageError",
          (error) => error.name,
        ),
      ).toBe("UsageError");
    });
    await fc.assert(damage, { seed: 1, numRuns: 80 });
  });
});

describe("secrets and own files", () => {
  test("credentials are secrets, and ordinary values are not", async () => {
    const servers = {
      a: {
        command: "x",
        args: [
          "--api-key",
          "from-a-flag-1",
          "--token=from-a-flag-2",
          "--port",
          "12345678",
          "postgres://u:p%40ss-word@h/db",
        ],
        env: {
          DB_PASSWORD: "postgres",
          PAT: "short",
          MODE: "production",
          KEY_FILE: "/etc/keys/a.pem",
          JIRA_TOKEN: "from-an-env-1",
        },
      },
      b: {
        url: "https://h/mcp?apiKey=from-a-query&region=europe-west",
        headers: { Authorization: "Bearer from-a-header", Accept: "application/json", "X-Id": "${MY_SECRET}" },
        oauth: { clientId: "public-client-id", clientSecret: "from-oauth-1" },
      },
    };
    const env = { ANTHROPIC_API_KEY: "the-model-key", MY_SECRET: "from-a-variable", PWD: "/some/folder" };
    const files = { ".env": "OPENAI_API_KEY=from-dotenv-1\nGREETING=good-morning\n" };
    const { secrets } = await configFile({ servers, state: "postgres://u:from-state@h/db" }, { env, files }).load();
    expect(secrets.sort()).toEqual(
      "from-a-flag-1 from-a-flag-2 from-a-header from-a-query from-a-variable from-an-env-1 from-dotenv-1 from-oauth-1 from-state p%40ss-word p@ss-word the-model-key".split(
        " ",
      ),
    );
  });

  test("own files are the code and the settings, and not a server's or a hook's data", async () => {
    const config = {
      instructions: { file: "prompt.md" },
      servers: { a: { command: "node", args: ["./server.js", "./data", "./notes.db"] }, b: { command: "./bin/b" } },
      hooks: { stop: [{ run: 'sh guard >> audit.log && python3 "$MAITRE_WORKSPACE/check.py"' }] },
    };
    const files = { "prompt.md": "", "server.js": "", "data/x": "", "notes.db": "", guard: "", "audit.log": "" };
    const { load, dir, workspace } = configFile(config, { files });
    const beside = ["agent.yaml", "agent.local.yaml", "agent.lock", ".env", "prompt.md", "server.js", "bin/b", "guard"];
    expect((await load()).ownFiles.sort()).toEqual(
      [
        ...beside.map((name) => join(dir, name)),
        ...["agent.yaml", "agent.yml", "check.py"].map((name) => join(workspace, name)),
        "/home/me/.config/maitre",
        "/home/me/.local/state/maitre",
        "/home/me/.cache/maitre/tool-lists",
      ].sort(),
    );
  });
});
