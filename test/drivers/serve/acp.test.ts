import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { listen, sse, streamable } from "../../adapters/mcp/http-servers.ts";
import { fakeAnthropic } from "../../support/fake-anthropic.ts";
import { jsonLines, project, until } from "../../support/project.ts";
import { CURRENT, RAW } from "./clients.ts";
import { openEditor } from "./editor.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const files = { builtin: "filesystem" };
const DONE = { say: "Done." };
const scripted = (script, config = {}) =>
  project({
    "agent.yaml": { model: "script/s.yaml", servers: { files }, ...config },
    "s.yaml": script,
    "a.txt": "one\ntwo\n",
  });
const calls = (...made) => ({ call: made });
const writes = (path) => calls({ files__write_file: { path, content: "new\n" } });
const edit = { files__edit_file: { path: "a.txt", old_text: "two", new_text: "three" } };

async function withModel(replies) {
  const api = await fakeAnthropic(replies);
  onTestFinished(api.close);
  const place = project({ "agent.yaml": { servers: { files } } }, api.env);
  return { api, dir: place.dir, editor: await openEditor(place) };
}

test("a prompt's images and resources reach the model, and its thoughts and text stream back", async () => {
  let release;
  const hold = new Promise((resolve) => (release = resolve));
  const { api, dir, editor } = await withModel([{ thinking: "Hm.", text: ["It is ", "red."], hold, holdAt: "text" }]);
  const session = await editor.start();
  await expect(editor.prompt(session, [{ type: "audio", data: "", mimeType: "audio/wav" }])).rejects.toThrow("audio");
  const turn = editor.prompt(session, [
    { type: "text", text: "Look." },
    { type: "image", mimeType: "image/png", data: PNG },
    { type: "resource", resource: { uri: "file:///src/my%20notes.md#L1:2", text: "Unsaved words" } },
    { type: "resource_link", name: "b.ts", uri: pathToFileURL("/src/b.ts").href },
  ]);
  await until(() => editor.said() === "It is ");
  await expect(editor.prompt(session, "And?")).rejects.toThrow("still at work");
  release();
  expect([await turn, editor.said("agent_thought_chunk"), editor.said()]).toEqual(["end_turn", "Hm.", "It is red."]);
  expect(api.requests[0].messages[0].content.map((block) => block.text ?? block.source.data)).toEqual([
    "Look.",
    PNG,
    '<file name="/src/my notes.md#L1:2">\nUnsaved words\n</file>',
    "[b.ts](/src/b.ts)",
  ]);
  expect(editor.of("usage_update")).toMatchObject([{ size: expect.any(Number), cost: { currency: "USD" } }]);
  await editor.agent.request("session/load", { sessionId: session, cwd: dir, mcpServers: [] });
  expect(editor.of("user_message_chunk")[1].content).toEqual({ type: "image", mimeType: "image/png", data: PNG });
});

test("calls have kinds, locations and diffs, the plan is shown, and a new process replays it all", async () => {
  const steps = [{ text: "Read", status: "done" }, { text: "Edit" }];
  const made = [{ files__read_file: { path: "a.txt" } }, edit, { shell__run: { command: "exit 3" } }];
  const servers = {
    files: { ...files, default: "allow" },
    shell: { builtin: "shell", default: "allow" },
    plan: { builtin: "plan" },
  };
  const place = scripted([calls({ plan__update_plan: { steps } }), calls(...made), DONE, { say: "Back." }], {
    servers,
  });
  const editor = await openEditor(place);
  const sessionId = await editor.start();
  await editor.prompt(sessionId, "Edit it.");
  const path = `${place.dir}/a.txt`;
  const shown = (oldText, newText) => [
    { kind: "think", status: "completed" },
    { kind: "read", status: "completed", locations: [{ path }], rawOutput: expect.stringContaining("two") },
    { kind: "edit", status: "completed", content: [{ type: "diff", path, oldText, newText }] },
    { kind: "execute", title: expect.stringContaining("exit 3") },
  ];
  expect(editor.calls()).toMatchObject(shown("one\ntwo\n", "one\nthree\n"));
  const plan = [
    {
      entries: [
        { content: "Read", status: "completed" },
        { content: "Edit", status: "pending" },
      ],
    },
  ];
  expect(editor.of("plan")).toMatchObject(plan);

  const later = await openEditor(place);
  const { sessions } = await later.agent.request("session/list", { cwd: place.dir });
  expect(sessions).toMatchObject([{ sessionId, title: "Edit it." }]);
  const load = (fields) =>
    later.agent.request("session/load", { sessionId, cwd: place.dir, mcpServers: [], ...fields });
  await expect(load({ cwd: place.home })).rejects.toThrow(`belongs to ${place.dir}`);
  await expect(load({ sessionId: "../nope" })).rejects.toThrow("There is no session");
  await load();
  expect([later.said("user_message_chunk"), later.said()]).toEqual(["Edit it.", "Done."]);
  expect(later.calls()).toMatchObject(shown("two", "three"));
  expect(later.of("plan")).toMatchObject(plan);
  await later.prompt(sessionId, "Still there?");
  expect(later.said()).toBe("Done.Back.");
});

test("a session that has a turn of unknown price shows no cost", async () => {
  const api = await fakeAnthropic(["One.", "Two."]);
  onTestFinished(api.close);
  const place = project({ "agent.yaml": { servers: {} } }, api.env);
  const first = await place.run(["run", "--json", "-m", "anthropic/claude-sonnet-9", "Go"]);
  const { session, stop, cost, error } = JSON.parse(first.stdout);
  expect({ stop, cost, error }).toEqual({ stop: "completed", cost: null });
  const editor = await openEditor(place, { flags: ["-m", "anthropic/claude-sonnet-5-6"] });
  await editor.agent.request("session/load", { sessionId: session, cwd: place.dir, mcpServers: [] });
  await editor.prompt(session, "More");
  expect(editor.of("usage_update").map(({ cost }) => cost)).toEqual([undefined]);
});

test("a session with no prompt yet loads as empty after a restart, and takes one", async () => {
  const place = scripted([DONE]);
  const sessionId = await (await openEditor(place)).start();
  const later = await openEditor(place);
  const load = (fields) =>
    later.agent.request("session/load", { sessionId, cwd: place.dir, mcpServers: [], ...fields });
  await expect(load({ sessionId: "0123456789ab" })).rejects.toThrow("There is no session");
  await load();
  expect(later.updates).toEqual([]);
  expect([await later.prompt(sessionId, "Hello."), later.said()]).toEqual(["end_turn", "Done."]);
});

test("a permission request shows the diff, and each answer holds for as long as it says", async () => {
  const place = scripted([writes("a.txt"), writes("b"), writes("b"), writes("b"), calls(edit), DONE]);
  const answers = ["reject", "once", "session", "always"];
  const editor = await openEditor(place, { permit: () => answers.shift() });
  await editor.prompt(await editor.start(), "Write.");
  const [{ toolCall, options }] = editor.permissions;
  expect(options.map(({ optionId, kind }) => `${optionId} ${kind}`)).toEqual([
    "once allow_once",
    "session allow_always",
    "always allow_always",
    "edits allow_always",
    "reject reject_once",
  ]);
  expect(toolCall.content[0]).toMatchObject({ type: "diff", oldText: "one\ntwo\n", newText: "new\n" });
  expect(editor.of("tool_call")[0]).toMatchObject({ toolCallId: toolCall.toolCallId, status: "pending" });
  expect(editor.calls().map(({ status }) => status)).toEqual(["failed", ...Array(4).fill("completed")]);
  expect([editor.permissions.length, place.read("a.txt")]).toEqual([4, "one\nthree\n"]);
  expect(place.read("agent.local.yaml")).toMatch(/allow:[\s\S]*edit_file/);
});

test("a write over a file that cannot be shown is not drawn as a new file", async () => {
  const place = scripted([writes("big.txt"), writes("fresh.txt"), DONE]);
  place.write("big.txt", "line\n".repeat(500_000));
  const editor = await openEditor(place, { permit: () => "reject" });
  await editor.prompt(await editor.start(), "Write.");
  const [over, fresh] = editor.permissions.map(({ toolCall }) => toolCall);
  expect(over).toMatchObject({ kind: "edit", content: [{ type: "content" }, { type: "content" }] });
  expect(over.content[0].content.text).toMatch(/whatever the file holds now is not shown.*\+new/s);
  expect(fresh.content[0]).toMatchObject({ type: "diff", oldText: null, newText: "new\n" });
});

test("a subagent's permission request names the call that the editor was shown", async () => {
  const agents = { writer: { description: "Writes.", model: "script/sub.yaml" } };
  const place = scripted([calls({ task: { agent: "writer", prompt: "Write." } }), DONE], { agents });
  place.write("sub.yaml", [writes("b"), DONE]);
  const editor = await openEditor(place, { permit: () => "once" });
  await editor.prompt(await editor.start(), "Delegate.");
  const { toolCallId } = editor.permissions[0].toolCall;
  expect(editor.calls()).toMatchObject([{ name: "task" }, { toolCallId, kind: "edit", status: "completed" }]);
});

test("cancelling ends a call or a question, and the session goes on at once", async () => {
  const place = scripted([calls({ raw__hang: {} }), writes("b"), DONE], {
    servers: { files, raw: { ...RAW, default: "allow" } },
  });
  const editor = await openEditor(place, { permit: () => new Promise(() => {}) });
  const sessionId = await editor.start();
  const first = editor.prompt(sessionId, "Hang.");
  await until(() => editor.calls().length > 0);
  await editor.agent.notify("session/cancel", { sessionId });
  const second = editor.prompt(sessionId, "Write.");
  await until(() => editor.permissions.length > 0);
  await editor.agent.notify("session/cancel", { sessionId });
  expect([await first, await second, await editor.prompt(sessionId, "Go on.")]).toEqual([
    "cancelled",
    "cancelled",
    "end_turn",
  ]);
  expect(editor.calls().map(({ status }) => status)).toEqual(["failed", "failed"]);
  expect(place.exists("b")).toBe(false);
});

test("the editor's servers pass the gate, yield to the config's, and end with stdin", async () => {
  const script = [calls({ raw__about: {} }, { files__delete: { path: "a.txt" } }), DONE];
  const place = scripted(script, { servers: { files: { ...files, deny: ["delete"] } } });
  const editor = await openEditor(place, { permit: () => "once", can: { session: { notices: {} } } });
  const env = [
    { name: "PLAIN", value: "${HOME}" },
    { name: "API_TOKEN", value: "s3cr3t-0123456789" },
  ];
  const passed = [
    { name: "raw", ...RAW, env },
    { name: "files", ...CURRENT, env: [] },
    { name: "gone", command: "no-such-program", args: [], env: [] },
    { name: "bad", type: "http", url: "not a url", headers: [] },
  ];
  expect(await editor.prompt(await editor.start(passed), "Go.")).toBe("end_turn");
  expect(editor.permissions.map(({ options }) => options.map(({ optionId }) => optionId))).toEqual([
    ["once", "session", "reject"],
  ]);
  const [about, deleted] = editor.calls();
  const server = JSON.parse(about.rawOutput);
  expect(server).toMatchObject({ cwd: place.dir, env: { PLAIN: "${HOME}" } });
  expect(deleted.rawOutput).toContain("Denied");
  expect(
    editor
      .of("notice")
      .map(({ title }) => title)
      .join(),
  ).toContain("no-such-program");

  editor.child.stdin.end();
  const { code, stdout, stderr } = await editor.done;
  expect([code, jsonLines(stdout).every(({ jsonrpc }) => jsonrpc === "2.0")]).toEqual([0, true]);
  expect(stdout).not.toContain("s3cr3t");
  expect(stderr).toMatch(/"files" is left out[\s\S]*"bad" is left out/);
  expect(() => process.kill(server.pid, 0)).toThrow();
});

test("the editor's HTTP and SSE servers get their headers, and each session has its own connection", async () => {
  const [http, events] = [await listen(streamable().handle), await listen(sse().handle)];
  const headers = [{ name: "X-Team", value: "blue" }];
  const passed = [
    { name: "a", type: "http", url: http.url, headers },
    { name: "b", type: "sse", url: events.url, headers },
  ];
  const editor = await openEditor(scripted([calls({ a__count: {} }, { b__count: {} }), DONE]), { flags: ["--yes"] });
  for (const session of [await editor.start(passed), await editor.start(passed)]) await editor.prompt(session, "Go.");
  const results = editor.of("tool_call_update").flatMap(({ rawOutput }) => rawOutput ?? []);
  expect(results).toEqual(["run 1", "run 1", "run 2", "run 2"]);
  expect([...http.requests, ...events.requests].every((request) => request.headers["x-team"] === "blue")).toBe(true);
  expect(events.requests.filter(({ method }) => method === "GET")).toHaveLength(2);
});

test("a signal interrupts the turn, and a session keeps the flags that it began with", async () => {
  const servers = { raw: { ...RAW, default: "allow" } };
  const place = scripted([calls({ raw__hang: {} }), DONE], { model: "anthropic/claude-sonnet-5-6", servers });
  const editor = await openEditor(place, { flags: ["--model", `script/${place.dir}/s.yaml`] });
  const sessionId = await editor.start();
  const turn = editor.prompt(sessionId, "Hang.");
  await until(() => editor.calls().length > 0);
  editor.child.kill("SIGTERM");
  expect([await turn, (await editor.done).code]).toEqual(["cancelled", 143]);

  const later = await openEditor(place);
  await later.agent.request("session/resume", { sessionId, cwd: place.dir });
  expect([await later.prompt(sessionId, "Go on."), later.said()]).toEqual(["end_turn", "Done."]);
});

test("a server's question is put to an editor that can show it, and otherwise declined aloud", async () => {
  const place = scripted([calls({ current__deploy: {} }), DONE], {
    servers: { current: { ...CURRENT, default: "allow" } },
  });
  const elicit = () => ({ action: "accept", content: { target: "eu" } });
  const editor = await openEditor(place, { can: { elicitation: { form: {} } }, elicit });
  await editor.prompt(await editor.start(), "Deploy.");
  const [output, note] = editor.calls()[0].rawOutput.split("\n");
  expect(note).toBe("[The client declined the server's question (it cannot show such a question)]");
  expect(JSON.parse(output)).toMatchObject({
    form: { content: { target: "eu" } },
    visit: { action: "decline" },
  });
  expect(editor.said()).toContain("Sign it off");
});

test("stops are told by their reasons, and failures by their messages", async () => {
  const { editor } = await withModel([
    { text: "No.", stop: "refusal" },
    { error: { status: 401, message: "bad key" } },
  ]);
  expect(await editor.prompt(await editor.start(), "Go.")).toBe("refusal");
  await expect(editor.prompt(await editor.start(), "Go.")).rejects.toThrow("bad key");
  await expect(editor.prompt("nope", "Go.")).rejects.toThrow("is not open");
  await expect(editor.start([], "relative")).rejects.toThrow("absolute path");

  const place = scripted([calls({ files__read_file: { path: "a.txt" } }), DONE]);
  const limited = await openEditor(place, { flags: ["--max-turns", "1"] });
  expect(await limited.prompt(await limited.start(), "Go.")).toBe("max_turn_requests");
  expect(limited.said()).toContain("max_turns");
});

test("an untrusted folder is refused until it is trusted, with no restart", async () => {
  const place = scripted([DONE]);
  const editor = await openEditor(place, { env: { MAITRE_TRUST: "" } });
  await expect(editor.start()).rejects.toThrow("maitre trust");
  await place.run(["trust"]);
  const sessionId = await editor.start();
  expect(await editor.prompt(sessionId, "Go.")).toBe("end_turn");
  await editor.agent.request("session/close", { sessionId });
  await expect(editor.prompt(sessionId, "Go.")).rejects.toThrow("is not open");
});
