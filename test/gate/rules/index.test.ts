import { expect, test } from "vitest";
import { formatRule } from "../../../config/edit/rule-text.ts";
import { rulesFor, toolOf } from "./support.ts";

const reader = toolOf("read", { readOnly: true });
const writer = toolOf("write", { properties: { path: {}, content: {} } });
const onPath = (path) => [{ write: { path } }];

test.each([
  [{}, "allow", "ask"],
  [{ default: "allow" }, "allow", "allow"],
  [{ default: "ask" }, "ask", "ask"],
  [{ default: "deny" }, "deny", "deny"],
  [{ allow: [] }, "deny", "deny"],
  [{ allow: ["write"] }, "deny", "allow"],
  [{ allow: ["s__wr*"], default: "auto" }, "allow", "allow"],
  [{ allow: ["*"], ask: ["{read,write}"], deny: ["w?ite"] }, "ask", "deny"],
])("%j gives a reader %s and a writer %s", async (server, ...expected) => {
  const { verdict, rules } = await rulesFor(server);
  expect([await verdict(reader), await verdict(writer)]).toEqual(expected);
  expect([reader, writer].map(rules.toolVerdict)).toEqual(expected);
});

test.each([
  [{ allow: onPath("a") }, "depends"],
  [{ ask: onPath("a"), default: "deny" }, "depends"],
  [{ ask: onPath("a") }, "ask"],
  [{ allow: onPath("a"), ask: ["write"] }, "ask"],
  [{ deny: onPath("a"), default: "deny" }, "deny"],
  [{ allow: onPath("a"), deny: ["write"] }, "deny"],
])("the verdict on a tool under %j is %s", async (server, expected) => {
  expect((await rulesFor(server)).rules.toolVerdict(writer)).toBe(expected);
});

test("a rule matches the name that the model sees, and never another server's tool", async () => {
  const { verdict } = await rulesFor({ deny: ["s__a_b", "write"] });
  expect(await verdict({ ...toolOf("a.b"), name: "s__a_b" })).toBe("deny");
  expect(await verdict(toolOf("write", { server: "library" }))).toBe("ask");
  expect(await verdict(toolOf("read", { server: "library", readOnly: true }))).toBe("allow");
  expect(await verdict({ ...writer, origin: undefined })).toBe("allow");
});

test("--read-only denies what a rule or a grant allows", async () => {
  const { judge, rules } = await rulesFor({ allow: ["*"] }, { readOnly: true });
  const grants = [{ server: "s", rule: { tool: "write", conditions: [] } }];
  expect(await judge(writer, {}, grants)).toMatchObject({ verdict: "deny", rule: "--read-only" });
  expect([reader, writer].map(rules.toolVerdict)).toEqual(["allow", "deny"]);
});

test("the bundled fetch asks under auto", async () => {
  const { verdict } = await rulesFor({ builtin: "web" });
  expect(await verdict(toolOf("fetch", { readOnly: true }), { url: "https://a.example" })).toBe("ask");
  expect(await verdict(toolOf("search", { readOnly: true }), { query: "a" })).toBe("allow");
});

test("text is a glob, and numbers and booleans are equal or not", async () => {
  const { verdict } = await rulesFor({
    allow: [{ query: { sql: "SELECT *", limit: [1, 10] } }],
    deny: [{ query: { sql: "*DROP*" } }, { query: { force: true } }],
  });
  expect(await verdict("query", { sql: "SELECT a/b\nFROM c", limit: 10, force: false })).toBe("allow");
  expect(await verdict("query", { sql: "SELECT 1", limit: 100 })).toBe("deny");
  expect(await verdict("query", { sql: "SELECT 1" })).toBe("deny");
  expect(await verdict("query", { sql: "SELECT 1;\nDROP c", limit: 1 })).toBe("deny");
  expect(await verdict("query", { sql: "SELECT 1", limit: 1, force: "true" })).toBe("deny");
  expect(await verdict("query", { sql: "SELECT 1", limit: 1, force: 1 })).toBe("ask");
});

test("conditions of different rules do not mix", async () => {
  const allow = ["a", "b"].map((folder) => ({ copy: { sources: `${folder}/*`, destination: `${folder}/*` } }));
  const { verdict } = await rulesFor({ allow });
  expect(await verdict("copy", { sources: ["b/1", "b/2"], destination: "b/3" })).toBe("allow");
  expect(await verdict("copy", { sources: ["a/1", "b/2"], destination: "b/3" })).toBe("deny");
});

test("a refusal gives the rule, its line, and what is allowed instead", async () => {
  const { judge, config, read } = await rulesFor({ allow: onPath("notes/**"), deny: onPath("notes/old/**") });
  const denied = await judge(writer, { path: "notes/old/a" });
  expect(denied).toMatchObject({ rule: 'deny: write: { path: "notes/old/**" }', file: config.file });
  expect(
    read("agent.yaml")
      .split("\n")
      .slice(denied.line - 2, denied.line)
      .join(),
  ).toMatch(/deny:,\s+- write:/);
  expect(denied.reason).toContain('Otherwise allowed: write: { path: "notes/**" }');
  expect((await judge(writer, { path: "b" })).reason).toContain('Allowed: write: { path: "notes/**" }');
});

test("a rule that gives only a word of a tool's name is told the whole name", async () => {
  const { rules } = await rulesFor({ allow: ["status"] });
  expect(rules.warnings([toolOf("git_status"), toolOf("statuses_of_all")])).toEqual([
    expect.stringMatching(/Did you mean "git_status"\?$/),
  ]);
});

test("a rule that matches nothing gets a warning, and the rest of its list holds", async () => {
  const { rules, verdict } = await rulesFor({ deny: ["write", "raed", { write: { pth: "a" } }] });
  expect(await verdict(writer)).toBe("deny");
  expect(rules.warnings([reader, writer])).toEqual([
    expect.stringMatching(
      /agent\.yaml:\d+:\d+: the deny rule `raed` .* matches none of its tools. Did you mean "read"/,
    ),
    expect.stringMatching(/names the argument "pth", which s__write does not have. Did you mean "path"/),
  ]);
  expect(rules.warnings([])).toEqual([]);
});

test("an allowed command that was pasted with a no-break space gets a warning", async () => {
  const { rules } = await rulesFor({ allow: [{ run: { command: "git\u00a0push *" } }] });
  expect(rules.warnings([toolOf("run", { properties: { command: {} } })])).toEqual([
    expect.stringContaining("special space"),
  ]);
});

test.each(["rm -rf *", "Bash(npm test:*)"])("%s, in place of a tool's name, is shown the form", async (rule) => {
  const { rules } = await rulesFor({ deny: [rule] });
  expect(rules.warnings([toolOf("run", { properties: { command: {} } })])).toEqual([
    expect.stringContaining('as `run: { command: "git push *" }`'),
  ]);
});

test("an allow that a deny always beats gets a warning, and one that it only narrows gets none", async () => {
  const warnings = async (server) => (await rulesFor(server)).rules.warnings([reader, writer]);
  expect(await warnings({ allow: ["read"], deny: ["*"] })).toEqual([expect.stringContaining("has no effect")]);
  expect(await warnings({ allow: ["*"], deny: ["write", { read: { path: "a" } }] })).not.toContainEqual(
    expect.stringContaining("has no effect"),
  );
});

test("a hook that matches no tool gets a warning", async () => {
  const settings = { hooks: { beforeTool: ["s__*", "read|write"].map((match) => ({ match, run: "true" })) } };
  const { rules } = await rulesFor({}, { settings });
  expect(rules.warnings([reader, writer])).toEqual([expect.stringContaining('"read|write" matches no tool')]);
  expect(rules.warnings([])).toEqual([]);
});

test.each([
  ["run", { command: "npm  'test' && ls a\\ b", cwd: "." }, `run: { command: ["npm test", "ls 'a b'"] }`],
  ["run", { command: "A=1 make > log", cwd: "app" }, 'run: { command: "A=1 make > log", cwd: app }'],
  ["write", { path: "./app/[id].ts", content: "a" }, 'write: { path: "app/\\\\[id\\\\].ts" }'],
  ["get", { url: "https://A.example:8443/a?b" }, 'get: { url: "https://a.example:8443" }'],
  ["send", { text: "a" }, "send"],
  ["run", { command: "rm $a" }, undefined],
  ["run", { command: "rm *.log" }, undefined],
  ["run", { command: "eval ls" }, undefined],
])("the grant for %s %j is %s", async (tool, args, expected) => {
  const { grant, always } = await (await rulesFor({})).judge(tool, args);
  expect([grant && formatRule(grant.rule), always]).toEqual([expected, expected !== undefined]);
});

test("where an ask rule matched, a grant is for the session and for the very value", async () => {
  const { judge, verdict } = await rulesFor({ allow: ["query"], ask: [{ query: { sql: "DROP *" } }] });
  const { grant, always } = await judge("query", { sql: "DROP a" });
  expect(always).toBe(false);
  expect(await verdict("query", { sql: "DROP a" }, [grant])).toBe("allow");
  expect(await verdict("query", { sql: "DROP b" }, [grant])).toBe("ask");
  expect(await verdict("query", { sql: "DROP a" }, [{ ...grant, server: "other" }])).toBe("ask");
});

test("grants and the allow list cover a line together, but never lift a deny", async () => {
  const server = { allow: [{ run: { command: "ls" } }], deny: [{ run: { command: "rm *" } }], default: "ask" };
  const { judge, verdict } = await rulesFor(server);
  const { grant } = await judge("run", { command: "make" });
  expect(await verdict("run", { command: "ls && make" }, [grant])).toBe("allow");
  expect(await verdict("run", { command: "rm a" }, [{ server: "s", rule: { tool: "*", conditions: [] } }])).toBe(
    "deny",
  );
});

test("a grant keeps each argument that the tool's rules name", async () => {
  const allow = [{ post: { channel: "test-*" } }, { execute: { sql: "SELECT *" } }];
  const { judge, verdict } = await rulesFor({ allow, deny: [{ post: { as: "admin" } }], default: "ask" });
  const post = await judge("post", { channel: "news", as: "bot", text: "a" });
  expect(formatRule(post.grant.rule)).toBe("post: { as: bot, channel: news }");
  expect(await verdict("post", { channel: "all", as: "bot" }, [post.grant])).toBe("ask");

  const { grant } = await judge("execute", { sql: "select count(*) from t" });
  const under = (sql) => verdict("execute", { sql }, [grant]);
  expect(await under("select count(*) from t")).toBe("allow");
  for (const sql of ["DELETE FROM t", "select count(drop_all()) from t"]) expect(await under(sql)).toBe("ask");
});

test("there is no grant for a call that leaves out an argument which the allow list limits", async () => {
  const allow = [{ post: { channel: "test-*" } }, { run: { command: "make", cwd: "app" } }];
  const { judge } = await rulesFor({ allow, default: "ask" });
  const post = toolOf("post", { properties: { channel: {} } });
  for (const args of [{}, { channel: [] }])
    expect(await judge(post, args)).toMatchObject({ grant: undefined, always: false });
  const { grant } = await judge(toolOf("run", { properties: { command: {}, cwd: {} } }), { command: "ls" });
  expect(formatRule(grant.rule)).toBe("run: { command: ls }");
});

test.each([
  [{ allow: ["read", ...onPath("notes/**")], default: "ask" }, 'approval: write: { path: "notes/**" }; read.'],
  [{}, "tools that only read run"],
  [{ default: "ask" }, "No call to this server runs"],
])("under %j, a call that asks comes with what needs no approval", async (server, text) => {
  expect((await (await rulesFor(server)).judge(writer, { path: "a" })).instead).toContain(text);
});

test("a refusal says where paths start from, if a call's and a rule's differ", async () => {
  const files = { "data/.keep": "" };
  const [apart, alike] = await Promise.all(
    ["data", "."].map((cwd) => rulesFor({ cwd, allow: onPath("data/notes/**") }, { files })),
  );
  expect(await apart.verdict(writer, { path: "notes/a" })).toBe("allow");
  expect((await apart.judge(writer, { path: "data/notes/a" })).reason).toContain("and a call's from data.");
  expect((await alike.judge(writer, { path: "notes/a" })).reason).not.toContain("a call's from");
});

test.each(["secrets/**", "Read(diary.md)"])("%s, in place of a file tool's name, is shown the form", async (rule) => {
  const { rules } = await rulesFor({ deny: [rule] });
  expect(rules.warnings([reader, writer])).toEqual([expect.stringContaining('`"*": { path: "secrets/**" }`')]);
});
