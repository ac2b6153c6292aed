import { expect, test } from "vitest";
import { configFromObject } from "../../../config/load.ts";
import { readEntries, streamEntries } from "../../../host/adapters/store/sessions.ts";
import { fold } from "../../../host/core/fold.ts";
import { textResult } from "../../../host/core/tool.ts";
import { entriesFor } from "../../../host/drivers/serve/http/cluster/record.ts";
import { openHost } from "../../../host/runtime/host.ts";
import { project } from "../../support/project.ts";
import { connect } from "./clients.ts";

test("a client's calls are one session, which can be listed, shown and reported, and not resumed", async () => {
  const files = { builtin: "filesystem", default: "allow", deny: ["delete"] };
  const place = project({ "agent.yaml": { servers: { files } }, "a.txt": "one\n" });
  const [idle, busy] = await Promise.all([
    connect("1.x", place, ["--tools"]),
    connect("2.x modern", place, ["--tools"]),
  ]);
  await idle.names();
  await busy.call("files__write_file", { path: "b.txt", content: "two\n" });
  await busy.call("files__delete", { path: "a.txt" });
  await Promise.all([idle.client.close(), busy.client.close()]);

  const sessions = JSON.parse((await place.run(["sessions", "--json"])).stdout);
  expect(sessions).toMatchObject([{ title: "Tool calls of test", direct: true, stop: "completed" }]);
  const [{ id }] = sessions;
  const [shown, report, last, named] = await Promise.all([
    place.run(["sessions", "show"]),
    place.run(["report", "-o", "-"]),
    place.run(["resume", "last", "Go on"]),
    place.run(["resume", id, "Go on"]),
  ]);
  expect(shown.stdout).toMatch(/files__write_file ok[\s\S]*files__delete.*deny by rule/);
  expect(report.stdout).toMatch(/0 failed, 1 denied[\s\S]*Calls of the client[\s\S]*files__delete/);
  expect(last).toMatchObject({ code: 2, stderr: expect.stringContaining("no session yet") });
  expect(named).toMatchObject({ code: 2, stderr: expect.stringContaining("another program's tool calls") });
});

async function hostWith(call, options = {}) {
  const { dir, env } = project({});
  const tools = [{ name: "act", description: "", inputSchema: { type: "object" }, readOnly: false, call }];
  return openHost(await configFromObject({}, { workspace: dir, env }), { tools, ...options });
}

test("a write's intent is stored before it runs, and a long result is stored whole", async () => {
  const long = "word ".repeat(100_000);
  let before;
  const host = await hostWith(async (_args, { session }) => {
    before = await readEntries(await host.store(), session);
    return textResult(long);
  });
  const calls = await host.directCalls({ user: "ann" });
  expect((await calls.call("act", {}, {})).content).toEqual([{ type: "text", text: long }]);
  expect(before).toMatchObject([
    { type: "session", user: "ann" },
    { type: "run" },
    { type: "decision" },
    { type: "started" },
  ]);
  const log = await (await host.store()).view(calls.session);
  expect(await log.getResult(before[3].call)).toBe(long);
  await calls.close();
  expect((await readEntries(await host.store(), calls.session)).at(-1)).toMatchObject({ type: "stop" });
  await host.close();
});

test("a call that cannot be logged does not run, and a later one carries the log on", async () => {
  let [ran, isFull] = [0, false];
  const entries = [];
  const log = {
    async *entries() {
      yield* entries;
    },
    async append(seq, added) {
      if (isFull || seq !== entries.length) throw new Error("The disk is full.");
      entries.push(...added);
    },
    close: async () => {},
  };
  const host = await hostWith(async () => textResult(`Run ${++ran}`), { store: { own: async () => log } });
  const calls = await host.directCalls();
  await calls.call("act", {}, {});
  isFull = true;
  await expect(calls.call("act", {}, {})).rejects.toThrow("The disk is full.");
  isFull = false;
  expect((await calls.call("act", {}, {})).content).toMatchObject([{ text: "Run 2" }]);
  expect(new Set(entries.filter(({ type }) => type === "finished").map(({ call }) => call)).size).toBe(2);
  await host.close();
});

test("a service does not queue a prompt for its workers in a client's session", async () => {
  const host = await hostWith(async () => textResult("Done."));
  const calls = await host.directCalls({ user: "ann" });
  await calls.call("act", {}, {});
  await calls.close();
  const state = await fold(streamEntries(await host.store(), calls.session));
  const order = { prompt: "Go on", options: { session: calls.session, expectedSeq: state.seq } };
  await expect(entriesFor(order, state, host.config)).rejects.toMatchObject({ code: "no_task" });
});
