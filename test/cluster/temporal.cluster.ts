import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bundleWorkflowCode, DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { stringify } from "smol-toml";
import { afterAll, beforeAll, expect, test } from "vitest";
import { latch } from "../support/agent.ts";
import { ROOT } from "../support/project.ts";
import { cluster, taskOf, threeTurns, until } from "./cluster.ts";
import { tlsFront } from "./front.ts";
import { freePort, PASSWORD, sql, startPostgres, startTemporal } from "./services.ts";

const services = {};
beforeAll(async () => {
  services.postgres = await startPostgres();
  services.temporal = await startTemporal();
});
afterAll(() => Promise.all(Object.values(services).map((service) => service.close())));

/** A workflow's history as text, with its payloads decoded. */
async function historyOf(session) {
  const json = await services.temporal.cli("workflow", "show", "-w", session, "-o", "json");
  return json.replace(/(?<="data": *")[^"]*/g, (data) => Buffer.from(data, "base64").toString());
}

test("200 tasks on three workers survive a kill, a pause and a restart of PostgreSQL, and no write runs twice", async () => {
  const { api, batch, worker, results, writes, entries } = await cluster(services, 200);
  const [killed, paused] = await Promise.all([worker(), worker(), worker()]);
  const began = Date.now();
  const running = batch("--heartbeat-timeout", "5s");
  const sessionsOf = (log, { dir }) => log.flatMap((entry) => (entry.workspace === dir ? [entry.session] : []));
  const wroteSince = (count, { dir }) => writes().some(({ workspace }, at) => at >= count && workspace === dir);

  await until(() => wroteSince(40, killed));
  killed.child.kill("SIGKILL");
  const sofar = writes().length;
  await until(() => wroteSince(sofar + 40, paused));
  paused.child.kill("SIGSTOP");
  const takenFrom = (log, victim) =>
    sessionsOf(log, victim).filter((id) =>
      log.some((entry) => entry.session === id && entry.continues && entry.seq > 1),
    );
  await until(async () => takenFrom(await entries(), paused).length > 0);
  paused.child.kill("SIGCONT");
  await until(() => paused.output.stderr.includes("has taken over"));

  expect(results().length).toBeLessThan(200);
  await services.postgres.crash();
  await services.postgres.start();
  const { code, stderr } = await running.done;
  const seconds = (Date.now() - began) / 1000;

  expect(code, stderr).toBe(0);
  const outcomes = results().map(({ id, stop, text }) => ({ id, stop, text }));
  expect(outcomes.sort((a, b) => a.id - b.id)).toEqual(
    Array.from({ length: 200 }, (_, id) => ({ id, stop: "completed", text: `ANSWER ${id}` })),
  );
  const log = await entries();
  const written = writes().map(({ line }) => line);
  const started = log.filter(({ type }) => type === "started").map((entry) => entry.arguments.line);
  const unknown = log.filter(({ status }) => status === "unknown").map((entry) => entry.arguments.line);
  expect(new Set(written).size).toBe(written.length);
  expect([started.length, new Set(started).size]).toEqual([400, 400]);
  // A write is missing only if the model was told that its outcome is unknown.
  expect(new Set([...written, ...unknown])).toEqual(new Set(started));
  const resumed = [killed, paused].map((victim) => takenFrom(log, victim).length);
  expect(Math.min(...resumed)).toBeGreaterThan(0);

  const { session } = results()[0];
  expect(await historyOf(session)).toContain(`"session":"${session}"`);
  for (const id of [session, takenFrom(log, paused)[0]]) {
    expect(await historyOf(id)).not.toMatch(new RegExp(`PROMPT|ANSWER|${PASSWORD}|${api.env.ANTHROPIC_API_KEY}`));
  }
  console.log({ seconds, resumed, written: written.length, unknown: unknown.length, requests: api.count });
});

/** A model that holds its first reply until it is let go. */
function heldModel() {
  const { opened, open } = latch();
  return {
    open,
    model: (request, index) => (index === 0 ? opened.then(() => threeTurns(request)) : threeTurns(request)),
  };
}

test("a paused worker that wakes with a write in hand appends nothing, and does not make it", async () => {
  const { model, open } = heldModel();
  const { api, batch, worker, writes, entries } = await cluster(services, 1, { model });
  const sleeper = await worker();
  const running = batch("--heartbeat-timeout", "3s");
  await until(() => api.count === 1);
  sleeper.child.kill("SIGSTOP");
  open();
  const heir = await worker();
  expect((await running.done).code).toBe(0);
  const before = await entries();

  sleeper.child.kill("SIGCONT");
  await until(() => sleeper.output.stderr.includes("has taken over"));
  sleeper.child.kill("SIGTERM");
  expect((await sleeper.done).code, sleeper.output.stderr).toBe(143);
  expect(await entries()).toEqual(before);
  expect(writes().map(({ workspace }) => workspace)).toEqual([heir.dir, heir.dir]);
});

test("a task that waits for approval holds no worker, and is carried on where it ran, wherever it is answered", async () => {
  const { batch, worker, results, writes, entries, desk } = await cluster(services, 3, { rules: { ask: ["add"] } });
  const machine = await worker(["--concurrency", "1"]);
  expect((await batch("--on-ask", "wait").done).code).toBe(5);
  expect([results().map(({ stop }) => stop), writes()]).toEqual([["waiting", "waiting", "waiting"], []]);

  const { session } = results().find(({ id }) => id === 1);
  await worker();
  expect((await desk.run(["approve", session])).stderr).toContain("The answer is recorded");
  await until(() => machine.output.stderr.split(`${session} waiting`).length === 3);
  expect((await entries(session)).at(-1).reason).toBe("waiting");
  expect((await machine.run(["approve", session])).stdout).toBe("ANSWER 1\n");
  expect((await batch("--on-ask", "wait").done).code).toBe(5);
  const stops = Object.fromEntries(results().map(({ id, stop }) => [id, stop]));
  expect(stops).toEqual({ 0: "waiting", 1: "completed", 2: "waiting" });
  expect(writes().map(({ workspace }) => workspace)).toEqual([machine.dir, machine.dir]);
});

test("workflows outlive a batch that is killed, whose next run collects them; a failure is retried only on request", async () => {
  let broken = true;
  const model = (request) => (broken && taskOf(request) === "0" ? { error: { status: 400 } } : threeTurns(request));
  const { api, state, batch, worker, running, results, writes } = await cluster(services, 3, { model });
  const first = batch();
  await until(async () => (await running()) === 3);
  first.child.kill("SIGKILL");
  expect((await first.done).stderr).toContain("No worker takes tasks");
  await worker();
  await until(async () => (await running()) === 0);

  broken = false;
  expect([(await batch().done).code, results().length, api.count]).toEqual([1, 3, 7]);
  expect([(await batch("--retry-failed").done).code, results().length, writes().length]).toEqual([0, 3, 6]);
  expect(await sql(state, "SELECT * FROM maitre_tasks")).toEqual([]);
});

test("interrupting a batch stops its tasks on the workers, and the next run resumes them", async () => {
  const { model, open } = heldModel();
  const { api, batch, worker, results, writes, entries } = await cluster(services, 1, { model });
  await worker(["--isolate"]);
  const first = batch("--heartbeat-timeout", "5s");
  await until(() => api.count === 1);
  first.child.kill("SIGINT");
  expect([(await first.done).code, results()]).toEqual([130, []]);
  await until(async () => (await entries()).at(-1).reason === "interrupted");
  open();
  expect([(await batch().done).code, writes().length]).toEqual([0, 2]);
});

test("what a worker cannot do stops the batch with the reason, and a worker that can do nothing exits", async () => {
  const { batch, worker, results } = await cluster(services, 2);
  await expect(worker([], { servers: { gone: { command: "./no-such-program" } } })).rejects.toThrow(/^Exit 3.*gone/);

  const astray = await worker([], { state: await services.postgres.database() });
  expect(await batch().done).toMatchObject({ code: 2, stderr: expect.stringContaining("the same `state`") });
  astray.child.kill("SIGTERM");
  await astray.done;

  await worker([], { model: "claude-of-unknown-price" });
  expect((await batch("--agent", "nobody").done).stderr).toContain('There is no agent "nobody"');
  expect((await batch("--max-total-cost", "1").done).stderr).toContain("model.price");
  expect(results()).toEqual([]);
});

test("a workflow of version 1 replays", async () => {
  const history = JSON.parse(readFileSync(join(ROOT, "test/fixtures/workflow-v1.json"), "utf8"));
  const logger = new DefaultLogger("ERROR");
  Runtime.install({ logger });
  const workflowBundle = await bundleWorkflowCode({ workflowsPath: join(ROOT, "dist/workflow.js"), logger });
  const replay = (events) => Worker.runReplayHistory({ workflowBundle }, events);
  await replay(history);
  const other = JSON.parse(JSON.stringify(history).replace("driveSession", "another"));
  await expect(replay(other)).rejects.toThrow(/nondeterminism/i);
});

test("a Temporal that cannot be used is named with the cause", async () => {
  const { api, desk } = await cluster(services, 1);
  const { address } = services.temporal;
  for (const command of [["worker"], ["batch", "tasks.jsonl", "-o", "out.jsonl"]]) {
    for (const [args, cause] of [
      [["--temporal", `127.0.0.1:${await freePort()}`], "Cannot connect to Temporal at 127.0.0.1"],
      [["--temporal", address, "--namespace", "nowhere"], "nowhere"],
      [["--temporal", `http://${address}`], "HOST:PORT"],
      [["--temporal", address, "--tls-ca-path", "none.pem"], "none.pem"],
      [["--temporal"], "TEMPORAL_ADDRESS"],
    ]) {
      const { code, stderr } = await desk.run([...command, ...args], { env: api.env });
      expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
      expect(stderr).not.toMatch(/\n +at /);
    }
  }
});

test("TLS, a client certificate and an API key are taken from flags, variables and a profile", async () => {
  const { address, ca, cert, key, keys } = await tlsFront(services.temporal.address);
  const { desk, worker, results } = await cluster({ ...services, temporal: { address } }, 1);
  const certificates = ["--tls-ca-path", ca, "--tls-cert-path", cert, "--tls-key-path", key];
  await worker([...certificates, "--tls-server-name", "temporal.test", "--api-key", "key-1", "--task-queue", "secure"]);

  const batch = ["batch", "tasks.jsonl", "-o", "out.jsonl", "--task-queue", "secure", "--temporal"];
  expect((await desk.run([...batch, address, "--tls"])).stderr).toMatch(/with TLS.*certificate/);
  const tls = { server_ca_cert_path: ca, client_cert_path: cert, client_key_path: key, server_name: "temporal.test" };
  const profiles = desk.write("temporal.toml", stringify({ profile: { cloud: { address, tls } } }));
  const env = { TEMPORAL_CONFIG_FILE: profiles, TEMPORAL_API_KEY: "key-2" };
  const { code, stderr } = await desk.run([...batch, "--profile", "cloud"], { env });
  expect([code, results().length], stderr).toEqual([0, 1]);
  expect(keys).toEqual(new Set(["Bearer key-1", "Bearer key-2"]));
});
