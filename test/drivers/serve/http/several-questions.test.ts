/** A reply with several calls that wait, answered one by one. */
import { expect, it } from "vitest";
import { appTool, calls, latch } from "../../../support/agent.ts";
import { until } from "../../../support/project.ts";
import { ASYNC, refusalOf, testService } from "./support.ts";

const FILES = { servers: { files: { builtin: "filesystem" } } };
const yesTo = ({ call, askedAt }) => ({ accept: true, calls: [call], askedAt });

/** Starts a run that waits on three calls. The first does not end until `slow` is opened. */
async function threeCalls() {
  const slow = latch();
  const ran = [];
  const names = ["one", "two", "three"];
  const run = (name) => async () => {
    ran.push(name);
    await slow.opened;
    return "ok";
  };
  const tools = names.map((name) => appTool(name, run(name), { readOnly: false }));
  const place = await testService([calls(...names.map((name) => [`app__${name}`])), "Done."], { tools });
  const { session, pending } = await place.alice.json("/v1/runs", { prompt: "Go." });
  return { ...place, slow, ran, session, pending, path: `/v1/sessions/${session}` };
}

it("lists the others as on hold while one runs, and keeps their askedAt, also after a restart", async () => {
  const { bob, slow, ran, session, pending, path, close, start } = await threeCalls();
  const others = pending.slice(1).map(({ call, askedAt }) => ({ call, askedAt }));
  await bob.json(`${path}/answer`, yesTo(pending[0]), ASYNC);
  await until(() => ran.length === 1);
  expect((await bob.json("/v1/sessions?pending=true")).sessions).toMatchObject([
    { status: "running", pending: others.map((other) => ({ ...other, onHold: true })) },
  ]);
  expect((await bob.json("/v1/sessions?status=waiting")).sessions).toEqual([]);

  slow.open();
  await bob.reaches(session, "waiting");
  await close();
  const again = (await start()).bob;
  const [{ pending: now }] = (await again.json("/v1/sessions?pending=true")).sessions;
  expect(now.map(({ call, askedAt, onHold }) => ({ call, askedAt, onHold }))).toEqual(others);
  await again.json(`${path}/answer`, { accept: false });
  expect((await again.json("/v1/sessions?pending=true")).sessions).toEqual([]);
});

it("takes each answer that comes while another call runs", async () => {
  const { alice, bob, slow, ran, session, pending, path } = await threeCalls();
  await bob.json(`${path}/answer`, yesTo(pending[0]), ASYNC);
  await until(() => ran.length === 1);
  const answers = [alice, bob].map((user, index) => user.request(`${path}/answer`, yesTo(pending[index + 1]), ASYNC));
  await bob.json(path);
  slow.open();
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([202, 202]);
  await bob.reaches(session, "completed");
  expect(ran).toEqual(["one", "two", "three"]);
});

it("refuses a yes to a change that the call before it has made into another", async () => {
  const write = (content) => ["files__write_file", { path: "a.txt", content }];
  const { alice, read } = await testService([calls(write("one\n"), write("two\n"))], { config: FILES });
  const { session, pending } = await alice.json("/v1/runs", { prompt: "Go." });
  const path = `/v1/sessions/${session}`;
  await alice.json(`${path}/answer`, yesTo(pending[0]));
  expect(await refusalOf(alice.request(`${path}/answer`, yesTo(pending[1])))).toBe("409 no_call");
  expect(read("a.txt")).toBe("one\n");
  const [{ preview }] = (await alice.json(path)).pending;
  expect(preview).toEqual({ kind: "diff", text: expect.stringContaining("-one\n+two") });
});

it("keeps the others listed while an approved call asks a question of its own", async () => {
  const old = { command: process.execPath, args: [`${import.meta.dirname}/asking-server.mjs`], default: "ask" };
  const reply = calls(["old__greet"], ["files__write_file", { path: "a.txt", content: "" }]);
  const { alice } = await testService([reply], { config: { servers: { ...FILES.servers, old } } });
  const { session, pending } = await alice.json("/v1/runs", { prompt: "Go." });
  const path = `/v1/sessions/${session}`;
  await alice.json(`${path}/answer`, yesTo(pending[0]));
  expect((await alice.json(path)).pending).toMatchObject([
    { question: { kind: "form" } },
    { call: pending[1].call, onHold: true },
  ]);
  expect(await refusalOf(alice.request(`${path}/answer`, yesTo(pending[1])))).toBe("409 in_use");
});
