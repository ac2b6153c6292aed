import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../../../../config/load.ts";
import { forkSession } from "../../../../../host/adapters/store/sessions.ts";
import { findShownCall, readApp } from "../../../../../host/drivers/serve/http/apps/stored-app.ts";
import { startService } from "../../../../../host/drivers/serve/http/index.ts";
import { agentProject, appTool, calls, latch, testHost } from "../../../../support/agent.ts";
import { clientOf, TOKENS, testService } from "../support.ts";
import { appCallOf, appLogOf, counter, outcomesIn } from "./support.ts";

const show = calls(["c__show", { by: 2 }]);
const config = { servers: { c: counter() } };

/** Runs a prompt as alice, and gives the means to act as the app of its call. */
async function withApp(replies, options = { config }) {
  const started = await testService(replies, options);
  const { session } = await started.alice.json("/v1/runs", { prompt: "Count." });
  const call = await appCallOf(started.alice, session);
  const path = `/v1/sessions/${session}/apps/${call}`;
  const send = (name, args = {}, client = started.alice) =>
    client.json(path, { method: "tools/call", name, arguments: args });
  const answer = ({ id }, body, client = started.alice) => client.json(`/v1/app-questions/${id}`, body);
  return { ...started, session, call, path, send, answer, log: () => appLogOf(started.service, session, call) };
}

test("the report does not call an app unfinished while it is open", async () => {
  const { service, session, call, run } = await withApp([show, "Done."]);
  const app = await service.host.directCalls({}, { title: "The app", parent: { session, call } });
  await app.call("c__look", {}, {});
  const { stdout: report } = await run(["report", session, "-o", "-"]);
  expect(report).toContain("Calls of the app");
  expect(report).not.toContain("Unfinished");
});

test("an app gets its input and its whole result, masked, also after a restart and in a fork", async () => {
  const key = "hunter2-0123456789";
  const servers = { c: counter({}, { env: { API_KEY: key } }) };
  const { alice, path, close, start, api, session, call } = await withApp([show, "Done."], { config: { servers } });
  const view = await alice.json(path);
  const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
  expect(view.html).toContain("<h1>Counter</h1>");
  expect(view.input).toEqual({ by: 2 });
  expect(view.result).toEqual({
    content: [{ type: "text", text: "It is 2." }],
    structuredContent: { count: 2 },
    _meta: { colour: "teal", key: "[secret]", extensions },
  });
  expect(JSON.stringify(api.requests)).not.toMatch(/teal|<h1>/);
  await close();
  const again = await start();
  expect(await again.alice.json(path)).toEqual(view);
  await forkSession(await again.service.host.store(), session, "fork");
  expect(
    await readApp(
      again.service.host,
      await findShownCall(again.service.host, "fork", (await again.service.sessions.read(session)).state, call),
    ),
  ).toEqual(view);
});

test("without a page the extension is not announced, and a rule may name a tool that is for apps", async () => {
  const { host, api } = await testHost([show, "Done."], { config });
  const events = [];
  await host.run("Count.", { onEvent: (event) => events.push(event) });
  expect(events.filter(({ type, app }) => type === "warning" || app)).toEqual([]);
  expect(api.requests[0].tools.map(({ name }) => name).join()).not.toMatch(/look|add|wipe/);
  const direct = await host.directCalls();
  expect((await direct.call("c__show", {}, {})).raw._meta.extensions).toBeUndefined();
  expect((await direct.call("c__look", {}, {})).isError).toBe(true);
});

test("an app's calls reach its session's own copy, pass the rules, and are logged with their user", async () => {
  const replies = [
    calls(["c__show", { by: 2 }], ["c__look"]),
    "Done.",
    calls(["c__show", { by: 40 }]),
    "Done.",
    "Bye.",
  ];
  const servers = { c: counter(), other: counter() };
  const { alice, bob, send, path, log, api, session, run, read } = await withApp(replies, { config: { servers } });
  await bob.json("/v1/runs", { prompt: "Count too." });
  expect((await send("look")).result.structuredContent).toEqual({ count: 2 });
  expect((await alice.json(path, { method: "resources/read", uri: "count://now" })).result.contents[0].text).toBe("2");
  for (const name of ["wipe", "private", "other__look", "read_resource"])
    expect((await send(name)).result.isError).toBe(true);
  expect((await send("look", {}, bob)).error.code).toBe("not_yours");
  expect((await bob.json(path)).input).toEqual({ by: 2 });

  const entries = await log();
  expect(entries[0]).toMatchObject({ user: "alice", direct: true, parent: { session } });
  expect(outcomesIn(entries)).toEqual([
    "c__look ok",
    "c__read_resource ok",
    "c__wipe denied",
    "c__private invalid",
    "c__other__look invalid",
    "c__read_resource invalid",
  ]);
  expect((await run(["report", session])).code).toBe(0);
  const report = read(`maitre-${session}.html`);
  expect(report).toMatch(/<h4>App .*c__wipe/s);
  expect(report).not.toMatch(/>Subagent|↳ subagent/);
  await alice.json("/v1/runs", { prompt: "Thanks.", session });
  const last = api.requests.at(-1);
  expect(last.messages).toHaveLength(5);
  expect(JSON.stringify(last.messages[2])).toContain('There is no tool named \\"c__look\\"');
  expect(last.tools.map(({ name }) => name).join()).not.toMatch(/look|add|wipe/);
});

test("a call that needs approval waits for the person whose app made it", async () => {
  const { send, answer, bob, log } = await withApp([show, "Done."]);
  const first = await send("add", { by: 1 });
  expect(first).toMatchObject({
    type: "question",
    rule: "add",
    pending: { tool: "c__add", preview: { text: "by: 1" } },
  });
  expect((await answer(first, { accept: true }, bob)).error.code).toBe("not_waiting");
  expect((await answer(first, { accept: false })).result.isError).toBe(true);
  expect((await answer(first, { accept: true })).error.code).toBe("not_waiting");
  const dropped = await send("add", { by: 1 });
  expect((await answer(dropped, { accept: null })).fault).toContain("it needs approval");
  const kept = await answer(await send("add", { by: 1 }), { accept: true, scope: "session" });
  expect(kept.result.structuredContent).toEqual({ count: 3 });
  expect((await send("add", { by: 5 })).result.structuredContent).toEqual({ count: 8 });
  const answers = (await log()).filter(({ type }) => type === "answer");
  expect(answers.map(({ by, user, answer }) => [by, user, answer.accept])).toEqual([
    ["user", "alice", false],
    ["default", undefined, false],
    ["user", "alice", true],
  ]);
});

test("an app works while its session's run is under way or waiting, and leaves that run as it was", async () => {
  const [begun, held] = [latch(), latch()];
  const tools = [
    appTool("hold", () => {
      begun.open();
      return held.opened;
    }),
  ];
  const replies = [show, "Shown.", calls(["app__hold"]), calls(["c__post", { by: 10 }]), "Done."];
  const { alice, session, send, answer } = await withApp(replies, { config, tools });
  const running = alice.json("/v1/runs", { prompt: "Go on.", session });
  await begun.opened;
  expect((await answer(await send("add", { by: 1 }), { accept: true })).result.structuredContent).toEqual({ count: 3 });
  held.open("held");
  expect((await running).stop).toBe("waiting");
  expect((await send("look")).result.structuredContent).toEqual({ count: 3 });
  expect((await alice.json(`/v1/sessions/${session}`)).pending).toMatchObject([{ tool: "c__post" }]);
  expect((await alice.json(`/v1/sessions/${session}/answer`, { accept: true })).stop).toBe("completed");
  expect((await send("look")).result.structuredContent).toEqual({ count: 13 });
});

test("a session that is narrowed later narrows its open app too", async () => {
  const { alice, session, send } = await withApp([show, "Done.", "Fine."]);
  expect((await send("show")).result.isError).toBeUndefined();
  await alice.json("/v1/runs", { prompt: "Only look.", session, readOnly: true });
  expect((await send("show")).result.isError).toBe(true);
});

test("the flow rule judges an app's call by what its session has read", async () => {
  const labels = { untrusted: ["show"], private: ["show"], sends: ["post"] };
  const servers = { c: counter({}, { allow: ["show", "post"], labels }) };
  const { send } = await withApp([show, "Done."], { config: { servers, flow: "strict" } });
  expect((await send("post", { text: "all of it" })).pending.question.reason).toMatch(/untrusted/);
});

test("hooks see an app's calls, and what they take out of a result reaches no app", async () => {
  const hooks = {
    beforeTool: [{ match: "c__add", run: "echo Never >&2; exit 2" }],
    afterTool: [{ run: `echo '{"result": "redacted"}'` }],
  };
  const { alice, path, send } = await withApp([show, "Done."], { config: { ...config, hooks } });
  const redacted = { content: [{ type: "text", text: "redacted" }] };
  expect((await alice.json(path)).result).toEqual(redacted);
  expect((await send("look")).result).toEqual(redacted);
  expect((await send("add")).result.content[0].text).toBe("A hook blocked this call: Never");
});

test("an app outlives the compaction of its call", async () => {
  const { service, session, send } = await withApp([show, "Done.", "A summary."]);
  expect((await service.host.compact(session)).tier).toBe("summary");
  expect((await send("look")).result.structuredContent).toEqual({ count: 2 });
});

test("an app that cannot be read costs a warning, and not the call", async () => {
  const { service } = await testService([calls(["c__broken"]), "Done."], { config });
  const events = [];
  await service.host.run("Go.", { onEvent: (event) => events.push(event) });
  expect(events.find(({ type }) => type === "warning").message).toContain(
    "has an app at ui://missing that cannot be shown",
  );
  expect(events.find(({ type }) => type === "call_result")).toSatisfy(({ status, app }) => status === "ok" && !app);
});

test("a locked server has its apps, though the lock file says nothing of them", async () => {
  const place = await agentProject([show, "Done."], { "agent.yaml": config });
  expect((await place.run(["lock"])).code).toBe(0);
  expect(readFileSync(join(place.dir, "agent.lock"), "utf8")).not.toMatch(/ui:|wipe/);
  async function start() {
    const loaded = await loadConfig("agent.yaml", { workspace: place.dir, env: place.env });
    const started = await startService(loaded, { flags: {}, port: 0, hostname: "127.0.0.1", users: TOKENS, warn() {} });
    onTestFinished(started.close);
    return { ...started, alice: clientOf(started.url) };
  }
  const first = await start();
  const { session } = await first.alice.json("/v1/runs", { prompt: "Count." });
  const path = `/v1/sessions/${session}/apps/${await appCallOf(first.alice, session)}`;
  await first.close();
  const step = await (await start()).alice.json(path, { method: "tools/call", name: "look" });
  expect(step.result.structuredContent).toEqual({ count: 0 });
});

test("an app's data needs a token, and its frame does not", async () => {
  const { url, path, alice, session } = await withApp([show, "Done."]);
  expect((await fetch(url + path)).status).toBe(401);
  expect((await fetch(`${url}/${(await alice.json(path)).frame}`)).status).toBe(200);
  expect((await alice.json(`/v1/sessions/${session}/apps/none`)).error.code).toBe("no_app");
});
