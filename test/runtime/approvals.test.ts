import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { textResult } from "../../host/core/tool.ts";
import { appTool, calls, collect, resultsIn, testHost } from "../support/agent.ts";

const files = (rules = {}) => ({ servers: { files: { builtin: "filesystem", args: ["."], ...rules } } });
const write = (path) => ["files__write_file", { path, content: "x" }];
const deciders = (entries) =>
  entries.filter((entry) => entry.type === "decision").map(({ verdict, by }) => `${verdict} by ${by}`);

test("a person's yes, no and yes for this session, each logged", async () => {
  const answers = [
    { accept: false, reason: "Not that name." },
    { accept: true },
    { accept: true, scope: "session" },
    { accept: false },
  ];
  const replies = [
    calls(write("a")),
    calls(write("b"), write("b"), write("b"), ["files__read_file", { path: "b" }]),
    "Done.",
    calls(write("b"), write("c")),
    "Done.",
  ];
  const { host, open, api, exists, entries } = await testHost(replies, { config: files() });
  const ask = async () => answers.shift();
  const { session } = await host.run("Go", { ask });
  await (await open()).run("More", { session, ask });

  expect(["a", "b", "c"].map(exists)).toEqual([false, true, false]);
  expect(resultsIn(api.requests[1])[0].text).toContain("Not that name.");
  expect(deciders(await entries(session))).toEqual([
    "deny by user",
    "allow by user",
    "allow by user",
    "allow by rule",
    "allow by rule",
    "allow by rule",
    "deny by user",
  ]);
});

test("nobody to ask is a refusal with the rule that would allow it, and `fail` ends the run", async () => {
  const { host, exists, entries } = await testHost([calls(write("a")), "Could not.", calls(write("a"), write("b"))], {
    config: files(),
  });
  const refused = await host.run("Go");
  expect(refused).toMatchObject({
    stop: "denied",
    text: "Could not.",
    denied: [
      {
        tool: "files__write_file",
        arguments: { path: "a" },
        remedy: expect.stringMatching(/files\.allow.*write_file.*path/),
      },
    ],
  });
  const failed = await host.run("Go", { onAsk: "fail" });
  expect([failed.stop, failed.denied.length, exists("a")]).toEqual(["denied", 1, false]);
  expect(
    (await entries(failed.session)).filter((entry) => entry.type === "finished").map(({ status }) => status),
  ).toEqual(["denied", "not_started"]);
});

test("a refusal is a success only under `deny`, and a resume is one only once the call has been made", async () => {
  const tries = [calls(write("a")), "Could not."];
  const { host, exists, api } = await testHost([...tries, ...tries, "No need.", calls(write("a")), "Wrote."], {
    config: files(),
  });
  expect(await host.run("Go", { onAsk: "deny" })).toMatchObject({ stop: "completed", denied: [{}] });
  const { session } = await host.run("Go");
  expect(await host.run(undefined, { session })).toMatchObject({ stop: "denied", denied: [{}] });
  expect(await host.run(undefined, { session, onAsk: "allow" })).toMatchObject({ stop: "completed", denied: [] });
  expect(JSON.stringify(api.requests.at(-2).messages.at(-1))).toContain("files__write_file were refused");
  expect(exists("a")).toBe(true);
});

test("a refused call that was made again and cut off by a crash is not asked for a third time", async () => {
  const move = ["files__move", { source: "a", destination: "b" }];
  const replies = [calls(write("a"), move), "Could not.", calls(write("a")), "Wrote.", "Checked."];
  const { host, api, logFile } = await testHost(replies, { config: files(), files: { a: "old" } });
  const { session } = await host.run("Go");
  await host.run(undefined, { session, onAsk: "allow" });
  const lines = readFileSync(logFile(session), "utf8").trimEnd().split("\n");
  const started = lines.findLastIndex((line) => JSON.parse(line).type === "started");
  writeFileSync(logFile(session), `${lines.slice(0, started + 1).join("\n")}\n`);

  await host.run(undefined, { session, onAsk: "allow" });
  expect(JSON.stringify(api.requests[4].messages.at(-1))).toMatch(
    /outcome is unknown.*Calls to files__move were refused/,
  );
});

test("a refusal inside a script makes the run `denied`, and one by a rule does not", async () => {
  const code = 'try { await tools.files__write_file({ path: "a", content: "x" }) } catch { return "fine" }';
  const { host, open } = await testHost((_, index) => (index % 2 ? "Done." : calls(["run_code", { code }])), {
    config: { ...files(), codeMode: true },
  });
  expect(await host.run("Go")).toMatchObject({ stop: "denied", text: "Done." });
  expect(await (await open(files({ deny: ["write_file"] }))).run("Go")).toMatchObject({
    stop: "completed",
    denied: [{}],
  });
});

test.each(["a reply", "a script"])(
  "a no to the first of six edits of %s stops the others, with the reason",
  async (kind) => {
    const names = [..."abcdef"];
    const code = `await Promise.allSettled(${JSON.stringify(names)}.map((path) => tools.files__write_file({ path, content: "x" })))`;
    const edits = kind === "a reply" ? names.map(write) : [["run_code", { code }], write("b")];
    const replies = [calls(...edits, ["files__read_file", { path: "old" }]), calls(write("g")), "Done."];
    const { host, api, exists } = await testHost(replies, {
      config: { ...files(), codeMode: true },
      files: { old: "text" },
    });
    const asked = [];
    const ask = async ({ arguments: { path } }) =>
      asked.push(path) && { accept: path !== "a", reason: "use another name" };
    expect((await host.run("Go", { ask })).stop).toBe("completed");
    expect([asked, names.filter(exists), exists("g")]).toEqual([["a", "g"], [], true]);
    expect(resultsIn(api.requests[1]).slice(-2)).toEqual([
      { isError: true, text: expect.stringMatching(/not started.*use another name/) },
      { isError: false, text: expect.stringContaining("text") },
    ]);
  },
);

test("waiting calls are answered one by one, run in order, and continue their run", async () => {
  const { host, open, exists, api } = await testHost(
    [calls(write("a"), write("b"), ["files__read_file", { path: "b" }]), "Done."],
    { config: files() },
  );
  const { session, pending, stop } = await host.run("Go", { onAsk: "wait" });
  expect([stop, pending.map((item) => item.arguments.path)]).toEqual(["waiting", ["a", "b"]]);

  const later = await open();
  const second = await later.run(undefined, { session, answer: { accept: true, calls: [pending[1].call] } });
  expect([second.stop, second.pending.length, exists("b")]).toEqual(["waiting", 1, false]);
  expect(await later.run(undefined, { session, answer: { accept: false, reason: "No a." } })).toMatchObject({
    stop: "completed",
    turns: 2,
  });
  expect(resultsIn(api.requests[1]).map(({ isError }) => isError)).toEqual([true, false, false]);
  await expect(later.run(undefined, { session, answer: { accept: true } })).rejects.toThrow("not waiting");
});

test("the rules are checked again before an approved call runs", async () => {
  const { host, open, exists } = await testHost([calls(write("a")), "Done."], { config: files() });
  const { session } = await host.run("Go", { onAsk: "wait" });
  const stricter = await open(files({ deny: ["write_file"] }));
  expect((await stricter.run(undefined, { session, answer: { accept: true } })).denied).toHaveLength(1);
  expect(exists("a")).toBe(false);
});

test("a session keeps its flags, but never a blanket yes", async () => {
  const replies = ["Hi.", calls(write("a")), "No.", "Hi.", calls(write("a")), "No."];
  const { host, exists } = await testHost(replies, { config: files() });
  for (const [first, next] of [
    [{ onAsk: "allow" }, {}],
    [{ readOnly: true }, { onAsk: "allow" }],
  ]) {
    const { session } = await host.run("Go", first);
    expect((await host.run("Write", { session, ...next })).denied).toHaveLength(1);
  }
  expect(exists("a")).toBe(false);
});

test("a new message in place of an answer leaves the waiting call unrun", async () => {
  const { host, exists, api } = await testHost([calls(write("a")), "As you wish."], { config: files() });
  const { session } = await host.run("Go", { onAsk: "wait" });
  expect(await host.run("Never mind", { session })).toMatchObject({ stop: "completed", pending: [] });
  expect([exists("a"), resultsIn(api.requests[1])[0].text]).toEqual([false, expect.stringContaining("not started")]);
});

test("a tool's own question waits, its answer is checked, and the tool is called again with it", async () => {
  const schema = { type: "object", properties: { seats: { type: "number" } }, required: ["seats"] };
  const question = { kind: "form", server: "app", message: "How many?", schema };
  const book = appTool("book", (_, { resumed }) =>
    resumed ? textResult(JSON.stringify(resumed)) : { question, state: "opaque" },
  );
  const { host, api } = await testHost([calls(["app__book"]), "Done.", calls(["app__book"]), "Done."], {
    tools: [book],
  });
  const { session, pending } = await host.run("Go", { onAsk: "wait" });
  expect(pending).toMatchObject([{ tool: "app__book", question }]);
  await expect(host.run(undefined, { session, answer: { accept: true, content: { seats: "two" } } })).rejects.toThrow(
    "does not fit",
  );
  await host.run(undefined, { session, answer: { accept: true, content: { seats: 2 } } });
  expect(JSON.parse(resultsIn(api.requests[1])[0].text)).toEqual({
    state: "opaque",
    answer: { accept: true, content: { seats: 2 } },
  });

  const events = await collect(host.stream("Go", { onAsk: "allow" }));
  expect(events.find((event) => event.type === "warning").message).toContain("Declined a question from app");
  expect(JSON.parse(resultsIn(api.requests[3])[0].text).answer.accept).toBe(false);
});

test("an interrupt at the question leaves the call unrun", async () => {
  const { host, exists, entries } = await testHost([calls(write("a"))], { config: files() });
  const controller = new AbortController();
  const ask = () => new Promise(() => controller.abort());
  const { stop, session } = await host.run("Go", { ask, signal: controller.signal });
  expect([stop, exists("a")]).toEqual(["interrupted", false]);
  expect((await entries(session)).at(-2).status).toBe("not_started");
});
