import { once } from "node:events";
import { cpSync, readFileSync, renameSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { postgresStore } from "../../host/adapters/store/postgres/store.ts";
import { readEntries } from "../../host/adapters/store/sessions.ts";
import { StaleWriterError } from "../../host/core/log.ts";
import { input, opening, storeContract } from "../adapters/store/contract.ts";
import { spendingContract } from "../adapters/store/spending-contract.ts";
import { agentProject, calls, collect, latch } from "../support/agent.ts";
import { project, ROOT, tempFolder, until } from "../support/project.ts";
import { freePort, PASSWORD, sql, startPostgres } from "./services.ts";

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.close());

async function open(url?, attempt?) {
  const store = await postgresStore(url ?? (await postgres.database()), attempt && (() => attempt));
  onTestFinished(store.close);
  return store;
}

describe("the contract", () => storeContract(open));
describe("spending", () => spendingContract(open));

test("a reply keeps its keys' order, and a result its NUL and lone surrogate, under any id", async () => {
  const log = await (await open()).own("a");
  const entries = [opening("a"), { ...input(1), extra: { zebra: 1, a: { yy: 1e21, b: '\\"{,}' } } }];
  const call = `\0${"id".repeat(9000)}`;
  await log.append(0, entries);
  await log.putResult(call, "\0 \ud83d");
  expect(JSON.stringify(await collect(log.entries()))).toBe(JSON.stringify(entries));
  expect(await log.getResult(call)).toBe("\0 \ud83d");
});

test("many processes can be the first to open a database", async () => {
  const url = await postgres.database();
  await Promise.all(Array.from({ length: 12 }, () => open(url)));
  expect(await sql(url, "SELECT * FROM maitre_schema")).toEqual([{ version: 1 }]);
});

test("schema version 1 opens, and a newer one is refused", async () => {
  const url = await postgres.database();
  await sql(url, readFileSync(join(ROOT, "test/fixtures/postgres-v1.sql"), "utf8"));
  const store = await open(url);
  expect(await store.list()).toMatchObject([{ id: "a", title: "A task", stop: "completed", updatedAt: 2000 }]);
  const log = await store.own("a");
  await log.append(2, [input(2)]);
  expect([(await collect(log.entries())).length, await log.getResult("c")]).toEqual([3, "whole"]);
  await sql(url, "INSERT INTO maitre_schema VALUES (2)");
  await expect(open(url)).rejects.toThrow(/schema version 2.*Upgrade maitre/);
});

test("a session is owned until its owner lets go, or is gone", async () => {
  const url = await postgres.database();
  const [owner, other] = [await open(url), await open(url)];
  const [first, second] = [await owner.own("a"), await owner.own("b")];
  await first.append(0, [opening("a")]);
  await second.append(0, [opening("b")]);
  await first.close();
  expect(await Promise.all(["a", "b", "c"].map(other.isOwned))).toEqual([false, true, false]);
  await owner.close();
  await expect.poll(() => other.isOwned("b"), { timeout: 20_000 }).toBe(false);
});

test("a later attempt fences an earlier one and its subagents, for good", async () => {
  const url = await postgres.database();
  const [early, late, person] = [await open(url, 1), await open(url, 2), await open(url)];
  const [parent, child] = [await early.own("a"), await early.own("a.1")];
  await parent.append(0, [opening("a")]);
  await child.append(0, [opening("a.1")]);
  await expect(person.own("a")).rejects.toThrow(`in use by maitre worker ${process.pid}`);

  const heir = await late.own("a");
  for (const log of [parent, child]) {
    await expect(log.append(1, [input(1)])).rejects.toThrow(StaleWriterError);
    await expect(log.putResult("c", "stale")).rejects.toThrow(StaleWriterError);
    await log.close();
  }
  await heir.append(1, [input(1)]);
  await heir.close();
  await expect(early.own("a")).rejects.toThrow(StaleWriterError);
  await expect(early.own("a.1")).rejects.toThrow(StaleWriterError);

  await person.own("a");
  await expect((await open(url, 3)).own("a")).rejects.toThrow("in use by maitre process");
});

test("an append whose answer is lost after its commit is stored once, and succeeds", async () => {
  let lost = 0;
  const proxy = createServer((client) => {
    const server = connect(postgres.port, "127.0.0.1");
    let losing = false;
    client.on("data", (bytes) => {
      losing ||= lost === 0 && bytes.includes("in doubt");
      server.write(bytes);
    });
    server.on("data", (bytes) => {
      if (!losing) return client.write(bytes);
      if (!bytes.includes("Z\0\0\0\x05I")) return;
      lost += 1;
      client.destroy();
    });
    client.on("close", () => server.destroy()).on("error", () => {});
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());

  const store = await open((await postgres.database()).replace(`:${postgres.port}`, `:${proxy.address().port}`));
  const log = await store.own("a");
  await log.append(0, [opening("a"), input(1, "in doubt")]);
  await log.append(2, [input(2)]);
  expect([lost, await collect(log.entries())]).toEqual([1, [opening("a"), input(1, "in doubt"), input(2)]]);
});

test("a crash of the server is ridden out, and loses nothing even with synchronous_commit off", async () => {
  const store = await open(`${await postgres.database()}?options=-c%20synchronous_commit%3Doff`);
  const log = await store.own("a");
  await log.append(0, [opening("a")]);
  await postgres.crash();
  await Promise.all([log.append(1, [input(1)]), postgres.start()]);
  expect(await readEntries(store, "a")).toEqual([opening("a"), input(1)]);
});

test("a database that cannot be used is named with the cause, and without its password", async () => {
  const url = await postgres.database();
  const closed = `127.0.0.1:${await freePort()}`;
  for (const [state, cause] of [
    [url.replace(PASSWORD, `${PASSWORD}x`), "password authentication failed"],
    [`${url}x`, "does not exist"],
    [`postgres://maitre@${closed}/db?password=${PASSWORD}`, "ECONNREFUSED"],
    [`postgres://maitre:${PASSWORD}#x@${closed}/db`, "%23"],
    [`postgres://maitre:${PASSWORD}/x@${closed}/db`, "%2F"],
    [await postgres.database("ENCODING 'LATIN1' TEMPLATE template0"), "UTF8"],
  ]) {
    const { code, stderr } = await project({ "agent.yaml": { state } }).run(["sessions"]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(stderr).not.toMatch(new RegExp(`${PASSWORD}|\\n +at `));
  }
});

test("sessions, approve, resume and report work on it, and a dead owner's session is free at once", async () => {
  const held = latch();
  const config = { state: await postgres.database(), servers: { files: { builtin: "filesystem", args: ["."] } } };
  const write = calls(["files__write_file", { path: "a.txt", content: "A" }]);
  const replies = [write, "Written.", { text: "Never.", hold: held.opened }, "Again."];
  const { api, run, start, read, exists, state } = await agentProject(replies, { "agent.yaml": config });

  const { session } = (await run(["run", "Write it", "--on-ask", "wait", "--json"])).json();
  expect((await run(["sessions", "--json"])).json()).toMatchObject([{ id: session, stop: "waiting" }]);
  expect([(await run(["approve", session])).stdout, read("a.txt")]).toEqual(["Written.\n", "A"]);

  const first = start(["resume", session, "More"]);
  await until(() => api.count === 3);
  for (const rival of [["resume"], ["sessions", "rm"]]) {
    expect((await run([...rival, session])).stderr).toContain(`in use by maitre process ${first.child.pid}`);
  }
  first.child.kill("SIGKILL");
  await first.done;
  held.open();
  expect((await run(["resume"])).stdout).toBe("Again.\n");

  expect((await run(["sessions", "show", session])).stdout).toContain("files__write_file");
  expect((await run(["report", session, "-o", "r.html"])).code).toBe(0);
  expect(read("r.html")).toContain("Written.");
  expect(read("r.html")).not.toContain(PASSWORD);
  await run(["sessions", "rm", session]);
  expect([await sql(config.state, "SELECT * FROM maitre_entries"), exists(join(state, "sessions"))]).toEqual([
    [],
    false,
  ]);
});

test("a folder that only has the workspace's path runs nothing, unless the user says that it is the one", async () => {
  const config = { state: await postgres.database(), servers: { files: { builtin: "filesystem", args: ["."] } } };
  const write = (path) => calls(["files__write_file", { path, content: "A" }]);
  const { run, dir, exists } = await agentProject([write("a"), write("b"), "Done."], { "agent.yaml": config });
  const { session } = (await run(["run", "Write them", "--on-ask", "wait", "--json"])).json();

  const otherMachine = { env: { HOME: tempFolder() } };
  expect((await run(["approve", session], otherMachine)).stderr).toContain("The answer is recorded");
  expect((await run(["resume", session], otherMachine)).stderr).toContain("--here");
  expect(exists("a")).toBe(false);
  expect([(await run(["resume", session])).code, exists("a")]).toEqual([5, true]);
  const undone = await run(["undo", session, "--yes"], otherMachine);
  expect([undone.code, undone.stderr]).toEqual([2, expect.stringContaining("its checkpoints stay there")]);

  renameSync(dir, `${dir}-old`);
  cpSync(`${dir}-old`, dir, { recursive: true });
  expect([(await run(["approve", session])).code, exists("b")]).toEqual([0, false]);
  expect([(await run(["resume", session, "--here"])).stdout, exists("b")]).toEqual(["Done.\n", true]);
});
