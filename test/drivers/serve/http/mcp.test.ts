import { once } from "node:events";
import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { configFromObject } from "../../../../config/load.ts";
import { textResult } from "../../../../host/core/tool.ts";
import { openHost } from "../../../../host/runtime/host.ts";
import { calls, resultsIn } from "../../../support/agent.ts";
import { project, until } from "../../../support/project.ts";
import { CURRENT, connectOverHttp, ERAS, LIBRARY, textOf } from "../clients.ts";
import { TOKENS, testService } from "./support.ts";

const files = { builtin: "filesystem" };
const library = { ...LIBRARY, default: "allow" };
const accept = (allow = "once") => ({ action: "accept", content: { allow } });
const writes = { calls: [{ name: "files__write_file", input: { path: "a.txt", content: "two\n" } }] };
const withTools = async (servers, options = {}) =>
  (await testService([], { config: { servers, flow: "strict" } })).start({ tools: true, ...options });

const INITIALIZE = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "t", version: "1" } };
function post(user, method, params, session?) {
  const headers = { Accept: "application/json, text/event-stream", "Content-Type": "application/json" };
  const body = typeof params === "string" ? params : JSON.stringify(params);
  const message = `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${body}}`;
  return user.request("/mcp", message, { ...headers, ...(session && { "Mcp-Session-Id": session }) });
}
async function begin(user) {
  const response = await post(user, "initialize", INITIALIZE);
  await response.text();
  return response.headers.get("Mcp-Session-Id");
}

describe.each(ERAS)("the %s client", (era) => {
  test("runs the agent as its user, is asked for approvals, and cannot write to another's session", async () => {
    const { url, bob, read } = await testService([writes, { text: "Done." }], { config: { servers: { files } } });
    const { call, seen } = await connectOverHttp(era, url, TOKENS.alice, () => accept());
    const { structuredContent: result } = await call("run_agent", { prompt: "Write." });
    expect([result.text, read("a.txt")]).toEqual(["Done.", "two\n"]);
    expect(seen.questions[0].requestedSchema.properties.allow.enum).toEqual(["once", "session"]);
    expect((await bob.json("/v1/sessions")).sessions).toMatchObject([
      { id: result.session, user: "alice", status: "completed" },
    ]);

    const other = await connectOverHttp(era, url, TOKENS.bob);
    expect(textOf(await other.call("run_agent", { prompt: "More.", session: result.session }))).toContain("no session");
    await expect(connectOverHttp(era, url, "wrong")).rejects.toThrow();
  });

  test("alone answers its form, and anyone else is told so at once", async () => {
    const { url, bob, read } = await testService([writes, { text: "Done." }], { config: { servers: { files } } });
    const [listed, refusals] = [[], []];
    const { call } = await connectOverHttp(era, url, TOKENS.alice, async () => {
      const [{ id }] = (await bob.json("/v1/sessions")).sessions;
      listed.push(...(await bob.json("/v1/sessions?status=waiting")).sessions);
      refusals.push(await bob.json(`/v1/sessions/${id}/answer`, { accept: false }));
      return accept();
    });
    await call("run_agent", { prompt: "Write." });
    expect(listed).toMatchObject([{ status: "waiting", pending: [{ tool: "files__write_file", inClient: true }] }]);
    expect(refusals).toEqual([{ error: { code: "in_use", message: expect.stringContaining("MCP client") } }]);
    expect(read("a.txt")).toBe("two\n");
    expect((await bob.json("/v1/sessions")).sessions).toMatchObject([{ status: "completed", pending: [] }]);
  });

  test("leaves a run that anyone can cancel while its form is open", async () => {
    const { url, bob, exists } = await testService([writes], { config: { servers: { files } } });
    const cancelled = [];
    const { call } = await connectOverHttp(era, url, TOKENS.alice, async () => {
      const [{ id }] = (await bob.json("/v1/sessions")).sessions;
      cancelled.push(await bob.json(`/v1/sessions/${id}/cancel`, {}));
      return accept();
    });
    expect((await call("run_agent", { prompt: "Write." })).structuredContent.stop).toBe("interrupted");
    expect(await until(() => cancelled[0])).toMatchObject({ status: "interrupted", pending: [] });
    expect(exists("a.txt")).toBe(false);
  });

  test.each([
    ["decline", "does not say whether a person"],
    ["cancel", "no answer"],
  ])("that gives a %s is not taken for its user", async (action, why) => {
    const old = { command: process.execPath, args: [`${import.meta.dirname}/asking-server.mjs`], allow: ["*"] };
    const replies = [{ calls: [...writes.calls, ...writes.calls] }, calls(["old__greet"]), "Done."];
    const { url, bob, api, log } = await testService(replies, { config: { servers: { files, old } } });
    const { call } = await connectOverHttp(era, url, TOKENS.alice, () => ({ action }));
    const { session } = (await call("run_agent", { prompt: "Write." })).structuredContent;
    const told = resultsIn(api.requests[2]).concat(resultsIn(api.requests[1]));
    expect(told.length).toBeGreaterThanOrEqual(3);
    for (const { text } of told) expect(text).toMatch(new RegExp(`the client declined.*${why}`, "i"));
    expect(log(session).find(({ type }) => type === "decision")).toMatchObject({ verdict: "deny", by: "client" });
    const { events } = await bob.json(`/v1/sessions/${session}`);
    expect(events.filter(({ type }) => type === "answer")).toMatchObject(
      Array(2).fill({ by: "client", user: "alice" }),
    );
  });

  test("that cannot be asked gets a link, and the run goes on when someone answers there", async () => {
    const { url, bob, read } = await testService([writes, { text: "Done." }], { config: { servers: { files } } });
    const result = await (await connectOverHttp(era, url, TOKENS.alice)).call("run_agent", { prompt: "Write." });
    const { session, stop } = result.structuredContent;
    expect([stop, textOf(result)]).toEqual(["waiting", expect.stringContaining(`${url}/#/sessions/${session}`)]);
    expect(await bob.json(`/v1/sessions/${session}/answer`, { accept: true })).toMatchObject({ text: "Done." });
    expect(read("a.txt")).toBe("two\n");
  });

  test("is asked in a form when it follows up on a session whose approvals waited on the page", async () => {
    const replies = ["Ready.", writes, "Done.", calls(["files__write_file", { path: "b.txt", content: "b" }])];
    const { url, alice, read } = await testService(replies, { config: { servers: { files } } });
    const { session } = await alice.json("/v1/runs", { prompt: "Get ready." });
    const { call, seen } = await connectOverHttp(era, url, TOKENS.alice, () => accept());
    const { structuredContent: result } = await call("run_agent", { prompt: "Write.", session });
    expect([result.stop, seen.questions.length]).toEqual(["completed", 1]);
    expect(read("a.txt")).toBe("two\n");
    expect(await alice.json("/v1/runs", { prompt: "Another.", session })).toMatchObject({ stop: "waiting" });
  });

  test.each([
    ["the service's own `wait`", "wait", undefined, "waiting"],
    ["a session's `fail` on a service that allows all", "allow", "fail", "denied"],
    ["a session's `fail`", undefined, "fail", "denied"],
  ])("keeps to %s, though it shows forms", async (_, own, onAsk, stop) => {
    const service = await testService(["Ready.", writes, "Done."], { config: { servers: { files } } });
    await service.close();
    const { url, alice } = await service.start({ flags: { onAsk: own } });
    const { session } = await alice.json("/v1/runs", { prompt: "Get ready.", onAsk });
    const { call, seen } = await connectOverHttp(era, url, TOKENS.alice, () => accept());
    const { structuredContent: result } = await call("run_agent", { prompt: "Write.", session });
    expect([result.stop, seen.questions.length, service.exists("a.txt")]).toEqual([stop, 0, false]);
  });

  test("is told where its run goes on when the service stops", async () => {
    const { url, api, close, start } = await testService([{ text: "Half", break: "stall" }, "Done."]);
    const answer = (await connectOverHttp(era, url, TOKENS.alice)).call("run_agent", { prompt: "Go." });
    await until(() => api.count === 1);
    await close();
    const [, session] = /The service is stopping.*#\/sessions\/(\w+)/.exec(textOf(await answer));
    await (await start()).bob.reaches(session, "completed");
  });

  test("counts toward the limit of runs, and its cancellation stops the run in its user's name", async () => {
    const call = ({ signal }) => once(signal, "abort").then(() => textResult("Stopped."));
    const tools = [
      {
        name: "hang",
        description: "",
        inputSchema: { type: "object" },
        readOnly: true,
        call: (_, context) => call(context),
      },
    ];
    const { url, bob, service } = await testService([{ calls: [{ name: "hang", input: {} }] }], {
      tools,
      limits: { runs: 1 },
    });
    const client = await connectOverHttp(era, url, TOKENS.alice);
    const controller = new AbortController();
    const first = client.call("run_agent", { prompt: "Hang." }, { signal: controller.signal });
    const { id } = await until(async () => (await bob.json("/v1/sessions")).sessions.find(({ turns }) => turns === 1));
    expect(textOf(await client.call("run_agent", { prompt: "Too." }))).toContain("limit of runs");
    controller.abort();
    await expect(first).rejects.toThrow();
    await bob.reaches(id, "interrupted");
    expect((await service.sessions.read(id)).state.run.stop.user).toBe("alice");
  });

  test("under --tools shares no process, resource, grant or flow with another user, and its calls are listed", async () => {
    const labels = { untrusted: ["bundle"], sends: ["write"] };
    const { url, bob: page, service } = await withTools({ files, library: { ...library, labels } });
    const answers = [accept("always"), accept("session")];
    const alice = await connectOverHttp(era, url, TOKENS.alice, () => answers.shift() ?? { action: "decline" });
    const bob = await connectOverHttp(era, url, TOKENS.bob);
    const save = async ({ call }) => textOf(await call("files__write_file", { path: "a.txt", content: "two\n" }));
    expect(await save(alice)).toContain("declined");
    for (const _ of [1, 2]) expect(await save(alice)).not.toMatch(/declined|approval/);
    expect(await save(bob)).toContain("needs approval");
    expect(existsSync(`${service.host.config.workspace}/agent.local.yaml`)).toBe(false);

    const note = async ({ call }) => textOf(await call("library__write", { name: "diary", body: "some words" }));
    const names = async ({ client }) => (await client.listResources()).resources.map(({ name }) => name);
    await note(alice);
    expect([await names(alice), await names(bob)]).toEqual([
      ["today", "salaries", "diary"],
      ["today", "salaries"],
    ]);
    const pid = async ({ call }) => textOf(await call("library__pid"));
    const own = await pid(alice);
    expect([(await pid(bob)) === own, await pid(alice)]).toEqual([false, own]);
    await alice.call("library__bundle");
    expect([await note(alice), await note(bob)]).toEqual([expect.stringContaining("declined"), "Written."]);
    const { sessions } = await page.json("/v1/sessions");
    expect(sessions.map(({ user, title }) => `${user}: ${title}`)).toEqual([
      "bob: Tool calls of test",
      "alice: Tool calls of test",
    ]);
    expect(sessions.map(({ direct }) => direct)).toEqual([true, true]);
    expect((await page.json(`/v1/sessions/${sessions[0].id}/cancel`, {})).error.code).toBe("no_task");
  });

  test("under --tools answers a server's questions, and hears of a resource's changes", async () => {
    const { url } = await withTools({ current: CURRENT, library });
    const answer = ({ mode }) => ({ action: "accept", content: mode === "url" ? undefined : { target: "eu" } });
    const { client, call, seen } = await connectOverHttp(era, url, TOKENS.alice, answer);
    expect(JSON.parse(textOf(await call("current__deploy"))).form.content).toMatchObject({ target: "eu" });
    const uri = "memo://memos/today";
    await (era === "1.x" ? client.subscribeResource({ uri }) : client.listen({ resourceSubscriptions: [uri] }));
    await call("library__write", { name: "today", body: "x" });
    await until(() => seen.notices.some(({ params }) => params?.uri === uri));
  });
});

test("the report shows a connected client's log as open, and its decline as its own", async () => {
  const { start, run } = await testService([], { config: { servers: { files } } });
  const { url } = await start({ tools: true });
  const { call } = await connectOverHttp("1.x", url, TOKENS.alice, () => ({ action: "decline" }));
  await call("files__write_file", { path: "a.txt", content: "two\n" });
  const { stdout: report } = await run(["report", "-o", "-"]);
  expect(report).toMatch(/>open<.*deny by the client/s);
  expect(report).not.toContain("Unfinished");
});

test("a form that a modern client leaves until it expires is not its user's cancel", async () => {
  const { url, bob } = await testService([writes], { config: { servers: { files } }, limits: { keepMs: 200 } });
  const { client } = await connectOverHttp("2.x modern", url, TOKENS.alice, accept);
  await client.callTool({ name: "run_agent", arguments: { prompt: "Write." } }, { allowInputRequired: true });
  const [{ id }] = (await bob.json("/v1/sessions")).sessions;
  const { events, result } = await bob.reaches(id, "interrupted");
  expect(result.error).toContain("unanswered");
  expect(events.map(({ type }) => type)).not.toContain("cancel");
});

test("another user cannot answer a modern client's question", async () => {
  const { url } = await withTools({ files });
  const [alice, bob] = await Promise.all(
    [TOKENS.alice, TOKENS.bob].map((token) => connectOverHttp("2.x modern", url, token, accept)),
  );
  const params = { name: "files__write_file", arguments: { path: "a.txt", content: "two\n" } };
  const { requestState } = await alice.client.callTool(params, { allowInputRequired: true });
  const again = { ...params, requestState, inputResponses: { question: accept() } };
  await expect(bob.client.callTool(again)).rejects.toThrow("no longer open");
  expect((await alice.client.callTool(again)).isError).toBeFalsy();
});

test("a modern client is told once of each server that a restart has ended, and no other client is", async () => {
  const servers = { library, other: library };
  const { start } = await testService([], { config: { servers } });
  const isTold = async ({ url }, tool, era = "2.x modern", token = TOKENS.alice) =>
    textOf(await (await connectOverHttp(era, url, token)).call(tool)).includes("lost its state");
  const first = await start({ tools: true });
  expect([await isTold(first, "library__pid"), await isTold(first, "other__pid")]).toEqual([false, false]);
  await isTold(first, "library__pid", "1.x", TOKENS.bob);
  await first.close();

  const second = await start({ tools: true });
  expect([await isTold(second, "library__pid"), await isTold(second, "library__pid")]).toEqual([true, false]);
  expect(await isTold(second, "library__pid", "1.x")).toBe(false);
  expect(await isTold(second, "library__pid", "2.x modern", TOKENS.bob)).toBe(false);
  await second.close();
  expect(await isTold(await start({ tools: true }), "other__pid")).toBe(true);
});

test("a legacy session is its user's alone, has its own process, and takes that along when it is deleted", async () => {
  const { alice, bob } = await withTools({ library });
  const [first, second] = [await begin(alice), await begin(alice)];
  const pid = async (session) =>
    /"text":"(\d+)"/.exec(await (await post(alice, "tools/call", { name: "pid" }, session)).text())[1];
  const [one, two] = [await pid(first), await pid(second)];
  expect(one).not.toBe(two);
  const end = (user) => user.request("/mcp", undefined, { "Mcp-Session-Id": second }, { method: "DELETE" });
  expect([(await post(bob, "ping", {}, second)).status, (await end(bob)).status]).toEqual([404, 404]);
  expect((await end(alice)).status).toBe(200);
  expect((await post(alice, "ping", {}, second)).status).toBe(404);
  await until(() => {
    try {
      return !process.kill(Number(two), 0);
    } catch {
      return true;
    }
  });
  expect(await pid(first)).toBe(one);
});

test("legacy sessions have a limit and expire, and what is no request is refused with its cause", async () => {
  const { alice, bob } = await withTools({ calculator: { builtin: "calculator" } }, { limits: { bodyBytes: 1000 } });
  const ping = async (user, session) => (await post(user, "ping", {}, session)).status;
  const [others, oldest, next] = [await begin(bob), await begin(alice), await begin(alice)];
  for (let count = 2; count <= 64; count++) await begin(alice);
  expect([await ping(alice, oldest), await ping(alice, next), await ping(bob, others)]).toEqual([404, 200, 200]);
  expect((await (await post(alice, "ping", {})).json()).error.message).toContain("initialize");
  expect((await (await post(alice, "ping", "{", next)).json()).error.code).toBe(-32700);
  expect((await post(alice, "ping", { long: "x".repeat(1000) }, next)).status).toBe(413);

  const brief = await withTools({ calculator: { builtin: "calculator" } }, { limits: { keepMs: 1 } });
  const session = await begin(brief.alice);
  await until(async () => (await ping(brief.alice, session)) === 404);
});

test("a long number keeps its digits both ways", async () => {
  const echo = { name: "echo", description: "", inputSchema: { type: "object" }, readOnly: true };
  const tools = [{ ...echo, call: async (args) => ({ content: [], structured: args }) }];
  const { alice } = await (await testService([], { tools })).start({ tools: true });
  const response = await post(
    alice,
    "tools/call",
    '{"name":"echo","arguments":{"id":12345678901234567891}}',
    await begin(alice),
  );
  expect(await response.text()).toContain('"structuredContent":{"id":12345678901234567891}');
});

test.each(["legacy", "modern"])("maitre is a %s client of the service", async (protocol) => {
  const { url } = await withTools({ library });
  const team = { url: `${url}/mcp`, headers: { Authorization: `Bearer ${TOKENS.bob}` }, protocol, default: "allow" };
  const { dir, env } = project({});
  const host = openHost(await configFromObject({ servers: { team } }, { workspace: dir, env }));
  onTestFinished(host.close);
  expect(textOf(await host.call("team__library__write", { name: "plan", body: "Go." }))).toBe("Written.");
  expect(textOf(await host.call("team__read_resource", { uri: "memo://memos/plan" }))).toBe("Go.");
  expect((await host.servers[0].prompts()).map(({ name }) => name)).toContain("library__review");
});
