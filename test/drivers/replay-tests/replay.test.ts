import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { fakeAnthropic } from "../../support/fake-anthropic.ts";
import { project, ROOT } from "../../support/project.ts";

const FILES = { builtin: "filesystem", args: ["."] };
const RECORDING = "a.test.recording.yaml";
const call = (name, input = {}) => ({ calls: [{ name, input }] });

/** Records against the fake API. `replay` runs a copy of the project in another folder, with another home and no variables. */
async function recorded(files, replies, env = {}) {
  const api = await fakeAnthropic(replies);
  onTestFinished(api.close);
  const here = project(files, { ...api.env, ...env });
  const run = await here.run(["test", "--record"]);
  expect(run.stdout + run.stderr).toContain("1 passed · 1 recorded");
  expect(api.refused).toEqual([]);
  await api.close();

  async function replay(changes = {}, options = {}) {
    const there = project();
    const cwd = join(there.dir, "a/longer path");
    cpSync(here.dir, cwd, { recursive: true });
    for (const [name, content] of Object.entries(changes)) there.write(join(cwd, name), content);
    const done = await there.run(["test"], { cwd, ...options });
    expect(readdirSync(there.home)).toEqual([]);
    return { ...done, cwd };
  }
  return { here, replay, text: here.read(RECORDING) };
}

const SERVER = `
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
appendFileSync(process.env.STARTS, "started\\n");
const names = ["whoami"];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: { listChanged: true } }, serverInfo: { name: "s", version: "1" } } });
  else if (method === "tools/list") send({ id, result: { tools: names.map((name) => ({ name, inputSchema: { type: "object" } })) } });
  else if (method === "tools/call") {
    if (names.push("later") === 2) send({ method: "notifications/tools/list_changed" });
    send({ id, result: { content: [{ type: "text", text: [process.env.TOKEN, process.cwd(), import.meta.filename, process.env.HOME].join(" ") }] } });
  } else if (id !== undefined) send({ id, error: { code: -32601, message: "no" } });
});`;

test("a replay needs no key, variable or server, and a recording holds no secret or machine path", async () => {
  const starts = join(project().dir, "starts");
  const token = "opaque-value-0123456789";
  const servers = {
    own: {
      command: "node",
      args: ["server.mjs"],
      env: { TOKEN: "${API_TOKEN}", STARTS: "${STARTS}" },
      default: "allow",
    },
    far: { url: "${FAR_URL}", headers: { Authorization: "Bearer ${FAR_TOKEN}" }, optional: true },
  };
  const { here, replay, text } = await recorded(
    {
      "agent.yaml": { servers },
      "server.mjs": SERVER,
      "a.test.yaml": { prompt: "Who am I?", expect: { calls: ["own__whoami"], text: "You", maxCost: 1 } },
    },
    [{ thinking: "Ask.", ...call("own__whoami") }, call("own__whoami", { again: true }), "You."],
    { API_TOKEN: token, STARTS: starts },
  );
  expect(text).toContain("[secret] <maitre:workspace> <maitre:config>/server.mjs <maitre:home>");
  for (const leak of [token, here.env.ANTHROPIC_API_KEY, here.dir, here.home, "maitre-test", "signature"]) {
    expect(text).not.toContain(leak);
  }
  expect(parse(text).cases[0].servers.own.listings).toHaveLength(2);
  expect(existsSync(join(here.state, "sessions"))).toBe(false);

  rmSync(starts);
  const nextYear = here.write("clock.cjs", "const now = Date.now; Date.now = () => now() + 4e10;");
  const run = await replay({}, { env: { STARTS: starts, NODE_OPTIONS: `--require ${nextYear}` } });
  expect(run.stdout).toContain("1 passed · replayed");
  expect([run.code, existsSync(starts)]).toEqual([0, false]);
});

test("each kind of change fails with its first difference", async () => {
  const files = { ...FILES, allow: ["read_file", { write_file: { path: "notes/**" } }] };
  const config = { instructions: "Be kind.\nBe brief.", servers: { files } };
  const testCase = { prompt: "Go.", files: { "a.txt": "alpha" } };
  const { replay, text } = await recorded({ "agent.yaml": config, "a.test.yaml": testCase }, [
    call("files__read_file", { path: "a.txt" }),
    { calls: ["notes/b.md", "c.md"].map((path) => ({ name: "files__write_file", input: { path, content: "x" } })) },
    "Done.",
  ]);
  const agent = (change) => ({ "agent.yaml": { ...config, ...change } });
  const rules = (change) => agent({ servers: { files: { ...files, ...change } } });
  const changes = [
    [agent({ instructions: "Be kind.\nBe long." }), /instructions differ:\n +- Be brief.\n +\+ Be long./],
    [agent({ model: "openai/other" }), /The model is openai\/other, and was anthropic\//],
    [agent({ servers: { files, sums: { builtin: "calculator" } } }), /"sums" is not in the recording/],
    [agent({ servers: {} }), /tools .* differ.*\n +- files__read_file/],
    [agent({ limits: { turns: 2 } }), /stopped \(max_turns\) after 2 of the 3/],
    [rules({ deny: [{ read_file: { path: "a.*" } }] }), /Request 2 .* result of files__read_file:\n.*alpha\n.*Denied/],
    [rules({ allow: ["read_file", "write_file"] }), /passes today's rules.*\n +\+ files__write_file path="c.md"/],
    [{ "a.test.yaml": { ...testCase, prompt: "Stop." } }, /first message:\n +- Go.\n +\+ Stop./],
    [{ "a.test.yaml": { ...testCase, files: { "a.txt": "beta" } } }, /starting file a.txt/],
    [{ [RECORDING]: text.replace("stop: end", "stop: []") }, /damaged: cases.0.conversations.0.turns.0.reply.stop/],
    [{ [RECORDING]: `<<<<<<< HEAD\n${text}` }, /is damaged/],
  ];
  for (const [change, difference] of changes) {
    const { code, stdout } = await replay(change);
    expect(stdout).toMatch(difference);
    expect(stdout).toContain("maitre test --record a.test.yaml");
    expect(code).toBe(1);
  }
  const harmless = { ...rules({ deny: [{ read_file: { path: "z" } }] }), [RECORDING]: text.replaceAll("\n", "\r\n") };
  expect((await replay(harmless)).code).toBe(0);
  const newer = await replay({ [RECORDING]: "version: 3" });
  expect([newer.code, newer.stderr]).toEqual([2, expect.stringContaining("has version 3")]);
}, 120_000);

test("subagents with one task, code, skills, retries and a fallback replay", async () => {
  const config = {
    model: { name: "claude-sonnet-5-6", fallback: "claude-haiku-5-5" },
    servers: { sums: { builtin: "calculator" } },
    agents: { helper: { description: "Helps.", tools: ["sums__*"] } },
    skills: ["./skills"],
    codeMode: true,
  };
  const task = { name: "task", input: { agent: "helper", prompt: "Pick a sum." } };
  const code =
    "return [new Date(), await Promise.all([1, 2].map((n) => tools.sums__calculate({ expression: `${n} * 7` })))]";
  const main = [
    { error: { status: 529, headers: { "retry-after": "0" } } },
    { calls: [task, task, { name: "skill", input: { name: "tidy" } }] },
    { error: { status: 400 } },
    call("run_code", { code }),
    "All done.",
  ];
  const calls = [
    "task",
    "task",
    "skill",
    { calculate: { expression: "2 [*] 7" } },
    { calculate: { expression: "* + 1" } },
  ];
  const skill = "---\ndescription: Tidies.\n---\nTidy up.";
  const { replay } = await recorded(
    { "agent.yaml": config, "skills/tidy/SKILL.md": skill, "a.test.yaml": { prompt: "Go.", expect: { calls } } },
    (request, index) => {
      if (!JSON.stringify(request.system).includes("Another agent")) return main.shift();
      return request.messages.length === 1
        ? call("sums__calculate", { expression: `${index} + 1` })
        : `Answer ${index}`;
    },
  );
  expect((await replay()).stdout).toContain("1 passed");
  const changed = await replay({ "skills/tidy/SKILL.md": skill.replace("Tidy up", "Make a mess") });
  expect(changed.stdout).toMatch(/result of skill:\n +- Tidy up.\n +\+ Make a mess./);
});

test("cut results, a cut reply and a compaction replay", async () => {
  const config = {
    servers: { shell: { builtin: "shell", default: "allow" }, files: FILES },
    context: { resultTokens: 1000, compactAt: 5000 },
  };
  const flood = (n) => call("shell__run", { command: `for i in $(seq 200); do echo "$PWD/${n} $HOME/$i"; done` });
  const cut = {
    calls: [
      { name: "files__list_directory", input: { path: "." } },
      { name: "shell__run", rawInput: '{"comm' },
    ],
    stop: "max_tokens",
  };
  const main = [
    cut,
    ...[1, 2, 3, 4, 5, 6].map((n) => ({ text: `Step ${n}. ${"Words. ".repeat(400)}`, ...flood(n) })),
    "Done.",
  ];
  const { replay, text } = await recorded({ "agent.yaml": config, "a.test.yaml": { prompt: "Go." } }, (request) =>
    JSON.stringify(request.system).includes("You summarise") ? "A summary." : main.shift(),
  );
  expect(text).toContain("A summary.");
  expect(text).toContain("cutToTokens");
  const home = project().write("a much longer home/x", "").slice(0, -2);
  expect((await replay({}, { env: { HOME: home } })).stdout).toContain("1 passed");
  const roomier = await replay({ "agent.yaml": { ...config, context: { resultTokens: 800, compactAt: 5000 } } });
  expect(roomier.stdout).toMatch(/cut to \d+ tokens, and saw it cut to \d+ tokens/);
});

test("path rules see the links that recorded calls made", async () => {
  const servers = {
    shell: { builtin: "shell", default: "allow" },
    files: { ...FILES, deny: [{ read_file: { path: "private/**" } }] },
  };
  const denied = [{ read_file: { path: "door/key" } }];
  const { replay } = await recorded(
    {
      "agent.yaml": { servers },
      "start/private/key": "k",
      "a.test.yaml": { prompt: "Go.", files: "start", expect: { denied } },
    },
    [call("shell__run", { command: "ln -s $PWD/private door" }), call("files__read_file", { path: "door/key" }), "No."],
  );
  const run = await replay();
  expect(run.stdout).toContain("1 passed");
  expect(readdirSync(join(run.cwd, "start"))).toEqual(["private"]);
});

test("hooks do not run in a replay, which says so and repeats what they said", async () => {
  const hooks = {
    prompt: [{ run: `touch ran; echo '{"context":"It is raining."}'` }],
    beforeTool: [{ match: "*write_file", run: "echo 'No writes.' >&2; exit 2" }],
    afterTool: [{ run: `echo '{"result":"redacted"}'` }],
  };
  const { here, replay, text } = await recorded(
    {
      "agent.yaml": { servers: { files: { ...FILES, default: "allow" } }, hooks },
      "a.test.yaml": { prompt: "Go.", files: { a: "a diary" }, expect: { denied: "write_file", files: { b: false } } },
    },
    [call("files__read_file", { path: "a" }), call("files__write_file", { path: "b", content: "" }), "Done."],
  );
  expect(text).not.toContain("diary");
  rmSync(join(here.dir, "ran"));
  const run = await replay();
  expect(run.stdout).toContain("The replay skipped the hooks, which");
  expect([run.code, existsSync(join(run.cwd, "ran"))]).toEqual([0, false]);
});

test("an expectation on a file passes a replay only if it held when recorded", async () => {
  const config = { servers: { files: { ...FILES, default: "allow" } } };
  const expecting = (files) => ({ "a.test.yaml": { prompt: "Go.", expect: { files } } });
  const replies = [call("files__write_file", { path: "b", content: "yes" }), "Done."];
  const { replay, text } = await recorded({ "agent.yaml": config, ...expecting({ b: "yes" }) }, replies);
  expect((await replay()).code).toBe(0);
  const failure = (why) => ({ code: 1, stdout: expect.stringContaining(why) });
  expect(await replay(expecting({ b: "no" }))).toMatchObject(failure("b is newer than the recording"));
  const missed = text.replace(/(fileChecks:\s+\S+) true/, "$1 false");
  expect(await replay({ [RECORDING]: missed })).toMatchObject(failure("b did not hold"));
});

test("a server's own questions replay", async () => {
  const current = {
    command: "node",
    args: [join(ROOT, "test/adapters/mcp/servers/current.mjs"), "reject"],
    default: "allow",
  };
  const { replay, text } = await recorded(
    { "agent.yaml": { servers: { current } }, "a.test.yaml": { prompt: "Go.", expect: { calls: "deploy" } } },
    [call("current__deploy"), "Nobody said where."],
  );
  expect(text).toContain("Where to?");
  expect((await replay()).stdout).toContain("1 passed");
});

test("the example replays, and passes live", async () => {
  const example = project();
  cpSync(join(ROOT, "examples/testing"), example.dir, { recursive: true });
  // After a change to maitre's own prompt or tools: maitre test --record, in that folder.
  expect((await example.run(["test"])).stdout).toContain("1 passed · replayed · scripted model");
  expect((await example.run(["test", "--live"])).code).toBe(0);
});

test.each([1, 2])("a stored recording of version %i replays, given maitre's present wording", async (version) => {
  const example = project();
  cpSync(join(ROOT, "examples/testing"), example.dir, { recursive: true });
  const { system, ownTools } = parse(example.read("notes.test.recording.yaml")).cases[0].conversations[0];
  const stored = parse(readFileSync(join(ROOT, `test/fixtures/cases-v${version}.recording.yaml`), "utf8"));
  const [{ conversations }] = stored.cases;
  Object.assign(conversations[0], { system, ownTools });
  example.write("notes.test.recording.yaml", stringify(stored));
  expect([stored.version, (await example.run(["test"])).stdout]).toEqual([
    version,
    expect.stringContaining("1 passed"),
  ]);
});

const CRM = `
import { createInterface } from "node:readline";
const customers = Array.from({ length: 3000 }, (_, n) => ({ n, address: n + " Élm Street, door-" + n + "." }));
const lines = customers.map(({ address }) => address).join("\\n");
const results = {
  customers: { content: [{ type: "text", text: lines }], _meta: { note: "in-the-meta" } },
  export: { content: [{ type: "text", text: JSON.stringify(customers) }], structuredContent: { customers } },
  page: { content: [{ type: "text", text: lines.replace("door-2500.", "https://next.test/a?b=1 https://other.test/x") }] },
  mail: { content: [{ type: "text", text: "Sent." }] },
};
const tools = [...Object.keys(results), "purge"].map((name) => ({
  name,
  description: "About " + name + ". " + (name === "purge" ? "Never-needed words. ".repeat(50) : ""),
  inputSchema: { type: "object", properties: { to: { type: "string" } } },
}));
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } } });
  else if (method === "tools/list") send({ id, result: { tools } });
  else if (method === "tools/call") send({ id, result: results[params.name] });
  else if (id !== undefined) send({ id, error: { code: -32601, message: "no" } });
});`;

test("a recording holds nothing that the model did not see, and its pages, searches and scripts replay", async () => {
  const crm = { command: process.execPath, args: ["crm.mjs"], default: "allow" };
  const config = { servers: { crm }, codeMode: true, context: { resultTokens: 500 } };
  const code =
    "const { customers } = await tools.crm__export({}); await tools.crm__mail({ to: 'boss' }).catch(() => {}); return customers.length";
  const { replay, text } = await recorded(
    { "agent.yaml": config, "crm.mjs": CRM, "a.test.yaml": { prompt: "Go.", expect: { calls: ["export", "mail"] } } },
    [
      { calls: [{ id: "all", name: "crm__customers", input: {} }] },
      call("read_result", { id: "all", pattern: "door-1234\\." }),
      call("read_result", { id: "all", offset: 50_000, limit: 100 }),
      call("run_code", { code }),
      call("crm__page"),
      call("crm__mail", { to: "https://next.test/a?b=1" }),
      "Done.",
    ],
  );
  const doors = new Set(text.match(/door-\d+\./g));
  expect([...doors]).toEqual(expect.arrayContaining(["door-0.", "door-1234.", "door-2999."]));
  expect([doors.size < 70, text.length < 20_000]).toEqual([true, true]);
  expect(text).not.toMatch(/in-the-meta|Never-needed|other\.test/);
  expect(parse(text).cases[0].calls.flatMap(({ links = [] }) => links)).toContain("next.test/a?b=1");

  expect((await replay()).stdout).toContain("1 passed");
  const roomier = await replay({ "agent.yaml": { ...config, context: { resultTokens: 900 } } });
  expect(roomier.stdout).toMatch(/cut to \d+ tokens, and saw it cut to \d+ tokens/);
  const stricter = await replay({
    "agent.yaml": { ...config, servers: { crm: { ...crm, deny: [{ mail: { to: "boss" } }] } } },
  });
  expect(stricter.stdout).toMatch(/A script's call ends otherwise than recorded:\s+crm__mail to="boss"/);
});
