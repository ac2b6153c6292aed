import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventsOf } from "../drivers/serve/http/support.ts";
import { calls, latch, resultsIn, textIn } from "../support/agent.ts";
import { ROOT } from "../support/project.ts";
import { cluster, threeTurns, until } from "./cluster.ts";
import { sql, startPostgres, startTemporal } from "./services.ts";

const services = {};
beforeAll(async () => {
  services.postgres = await startPostgres();
  services.temporal = await startTemporal();
});
afterAll(() => Promise.all(Object.values(services).map((service) => service.close())));

const ASYNC = { Prefer: "respond-async" };
const start = async ({ alice }, prompt, more = {}) =>
  (await alice.json("/v1/runs", { prompt, ...more }, ASYNC)).session;
const ASKS = { rules: { ask: ["add"] } };

/** A model that says its first words, and then waits. */
function halting() {
  const { opened, open } = latch();
  return { open, model: () => ({ text: ["First ", "second."], hold: opened, holdAt: "text" }) };
}

/** Gives the text that a follower hears, and calls `onText` at each piece. */
async function textHeard({ bob }, session, onText) {
  let text = "";
  for await (const { event } of eventsOf(await bob.request(`/v1/sessions/${session}/events`))) {
    if (event.type === "discard") text = "";
    if (event.type === "text") {
      text += event.text;
      await onText();
    }
    if (event.type === "result") return { text, stop: event.stop };
  }
}

test("two servers take one key once, and list and answer each other's sessions", async () => {
  const { server, writes, entries, desk } = await cluster(services, 0, ASKS);
  const [a, b] = await Promise.all([server(), server()]);
  const send = ({ alice }) => alice.json("/v1/runs", { prompt: "PROMPT 1" }, { "Idempotency-Key": "k" });
  const results = await Promise.all([a, b, a, b].map(send));
  const { session } = results[0];
  expect(results).toMatchObject(Array(4).fill({ session, stop: "waiting", turns: 1 }));
  for (const { bob } of [a, b]) {
    expect((await bob.json("/v1/sessions?status=waiting")).sessions).toMatchObject([{ id: session }]);
  }

  const answer = { accept: true, calls: [results[0].pending[0].call] };
  const both = await Promise.all([a, b].map(({ bob }) => bob.request(`/v1/sessions/${session}/answer`, answer)));
  expect([both.map(({ status }) => status).sort(), writes().length]).toEqual([[200, 409], 1]);

  expect((await desk.run(["approve", session])).stderr).toContain("The answer is recorded");
  await a.alice.reaches(session, "completed");
  const answerers = (await entries()).flatMap((entry) => (entry.type === "answer" ? entry.user : []));
  expect([answerers, writes().length]).toEqual([["bob", expect.stringContaining("@")], 2]);
});

test("a run is followed as it streams and cancelled from another server, on few connections", async () => {
  const { model } = halting();
  const { server, entries, state } = await cluster(services, 0, { model });
  const [a, b] = await Promise.all([server(), server()]);
  const sessions = await Promise.all(Array.from({ length: 30 }, (_, at) => start(a, `PROMPT ${at}`)));
  const cancel = (session) => b.bob.json(`/v1/sessions/${session}/cancel`, {});
  const heard = await Promise.all(sessions.map((session) => textHeard(b, session, () => cancel(session))));
  expect(heard).toEqual(Array(30).fill({ text: "First ", stop: "interrupted" }));
  expect((await entries()).filter(({ type }) => type === "stop")).toMatchObject(Array(30).fill({ user: "bob" }));
  const others = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'maitre %'";
  expect((await sql(state, others)).length).toBeLessThanOrEqual(10);
});

test.each(["SIGKILL", "SIGTERM"])("after %s another server carries a run on, with no write twice", async (signal) => {
  const { opened, open } = latch();
  function model(request) {
    if (request.messages.length < 5) return threeTurns(request);
    // A server that could stop in order has kept the first words, and the model is told to go on from them.
    if (textIn(request.messages.at(-1)).includes("repeat nothing")) return "second.";
    return { text: ["First ", "second."], hold: opened, holdAt: "text" };
  }
  const { server, writes } = await cluster(services, 0, { model });
  const [a, b] = await Promise.all([server(), server()]);
  const session = await start(a, "PROMPT 1");
  async function endFirst() {
    a.child.kill(signal);
    await a.done;
    open();
  }
  expect(await textHeard(b, session, endFirst)).toEqual({ text: "First second.", stop: "completed" });
  expect(writes().map(({ line }) => line)).toEqual(["1/1", "1/2"]);
});

test("a question that holds its run is seen and answered on another server", async () => {
  const model = (request) => (request.messages.length === 1 ? calls(["old__greet"]) : resultsIn(request)[0].text);
  const { server } = await cluster(services, 0, { model });
  const args = [join(ROOT, "test/drivers/serve/http/asking-server.mjs")];
  const servers = { old: { command: process.execPath, args, allow: ["greet"] } };
  const [a, b] = await Promise.all([server([], { servers }), server([], { servers })]);
  const session = await start(a, "PROMPT 1");
  await until(async () => (await b.bob.json("/v1/sessions?status=waiting")).sessions.length === 1);
  const result = await b.bob.json(`/v1/sessions/${session}/answer`, { accept: true, content: { name: "Ada" } });
  expect(result).toMatchObject({ stop: "completed", text: '{"action":"accept","content":{"name":"Ada"}}' });
});

test("a command's session is answered through a server, and runs only in its own folder", async () => {
  const { server, writes, api } = await cluster(services, 0, ASKS);
  const a = await server();
  const elsewhere = { env: { HOME: a.dir } };
  const { session } = (await a.run(["run", "PROMPT 1", "--on-ask", "wait", "--json"], elsewhere)).json();
  expect((await a.bob.request(`/v1/sessions/${session}/answer`, { accept: true }, ASYNC)).status).toBe(202);
  // By the time that the server has carried this one on, it has looked at the first too.
  const own = (await a.run(["run", "PROMPT 2", "--on-ask", "wait", "--json"])).json().session;
  await a.run(["approve", own], elsewhere);
  await until(() => api.count === 3);
  expect(writes().map(({ line }) => line)).toEqual(["2/1"]);
  await a.run(["resume", session], elsewhere);
  expect(writes().map(({ line }) => line)).toEqual(["2/1", "1/1"]);
});

test("on Temporal a worker does the runs, for their user, within their limits, and after their answers", async () => {
  const { server, worker, writes, entries, where, state, api } = await cluster(services, 0, ASKS);
  const a = await server(where, { servers: {} }, {});
  const send = () =>
    a.alice.json("/v1/runs", { prompt: "PROMPT 1", maxTurns: 2 }, { ...ASYNC, "Idempotency-Key": "k" });
  const [{ session }, again, dropped] = [await send(), await send(), await start(a, "PROMPT 2")];
  expect([again.session, (await a.bob.json(`/v1/sessions/${session}`)).status]).toEqual([session, "running"]);
  expect((await a.alice.request("/v1/runs", { prompt: "PROMPT 3", session })).status).toBe(409);
  expect((await a.bob.json(`/v1/sessions/${dropped}/cancel`, {})).status).toBe("interrupted");

  const [plain, other] = await Promise.all([server(), start(a, "PROMPT 5")]);
  expect(plain.output.stderr).toContain(`${session} was not carried on. It waits for a worker.`);
  expect((await plain.bob.json(`/v1/sessions/${other}/cancel`, {})).status).toBe("interrupted");
  plain.child.kill();
  await plain.done;

  const machine = await worker();
  await a.bob.reaches(session, "waiting");
  const answer = (body) => a.bob.json(`/v1/sessions/${session}/answer`, body);
  expect((await answer({ accept: true, scope: "session" })).stop).toBe("max_turns");
  expect([writes(), api.count]).toEqual([["1/1", "1/2"].map((line) => ({ line, workspace: machine.dir })), 2]);
  const log = await entries(session);
  expect(log.findLast(({ type }) => type === "run").flags.user).toBe("alice");
  expect(log.find(({ type }) => type === "answer").user).toBe("bob");
  expect(log.find(({ type }) => type === "settings").system).toContain(machine.dir);
  expect((await a.alice.json("/v1/runs", { prompt: "Go on", session })).text).toBe("ANSWER 1");
  const report = await (await a.bob.request(`/v1/sessions/${session}/report`)).text();
  expect(report.match(/<b>Resumed[^<]*/g)).toEqual(["<b>Resumed"]);

  const waiting = await start(a, "PROMPT 4");
  await a.bob.reaches(waiting, "waiting");
  expect(await a.bob.json(`/v1/sessions/${waiting}/cancel`, {})).toMatchObject({ status: "interrupted", pending: [] });
  expect((await a.alice.json("/v1/runs", { prompt: "Go on", session: waiting })).stop).toBe("waiting");
  await until(async () => (await sql(state, "SELECT FROM maitre_tasks")).length === 0);
});

test("a worker's run streams to the service, outlives the worker, and can be cancelled or fail", async () => {
  const { model } = halting();
  const { server, worker, where, api } = await cluster(services, 0, { model });
  const [a, first] = await Promise.all([server([...where, "--heartbeat-timeout", "3s"], {}, {}), worker()]);
  const session = await start(a, "PROMPT 1");
  async function onText() {
    if (first.child.kill("SIGKILL")) await Promise.all([first.done, worker()]);
    else await a.bob.json(`/v1/sessions/${session}/cancel`, {});
  }
  expect([await textHeard(a, session, onText), api.count]).toEqual([{ text: "First ", stop: "interrupted" }, 2]);

  const b = await server([...where, "--agent", "absent"], { agents: { absent: { description: "Only here." } } }, {});
  const failed = await b.alice.json("/v1/runs", { prompt: "PROMPT 2" });
  expect(failed).toMatchObject({ stop: "error", error: expect.stringContaining('no agent "absent"') });
});

test("while Temporal is down a service takes runs, cancels them, and stops in order", async () => {
  const temporal = await startTemporal();
  const { server, where } = await cluster({ ...services, temporal }, 0);
  const a = await server(where, { servers: {} }, {}).finally(temporal.close);
  const session = await start(a, "PROMPT 1");
  expect((await a.bob.json(`/v1/sessions/${session}/cancel`, {})).status).toBe("interrupted");
  a.child.kill();
  expect((await a.done).code).toBe(143);
});
