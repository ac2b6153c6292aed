import { expect, test } from "vitest";
import { buildTimeline } from "../../../host/drivers/report/build-timeline.ts";
import { chart } from "../../../host/drivers/report/page/chart.ts";
import { timelineView } from "../../../host/drivers/report/page/items.ts";
import { readTimeline } from "../../../host/drivers/report/read.ts";
import { appTool, calls, testHost } from "../../support/agent.ts";

const numbered = (entries) => entries.map((entry, seq) => ({ ...entry, seq, at: seq }));
const pageOf = async (host, session) =>
  timelineView(await readTimeline(await host.store(), session, (text) => text)).source;

test("a run that a server leaves for a worker has not crashed, unlike one whose worker dies", () => {
  const left = { type: "run", flags: {}, caller: { user: "ada", queued: true } };
  const taken = { ...left, site: "a-worker" };
  const prompt = { type: "input", source: "user", parts: [] };
  const crashes = (...entries) =>
    buildTimeline("s", numbered(entries)).items.flatMap((item) => (item.type === "resumed" ? item.crashed : []));
  expect(crashes(left, taken, prompt)).toEqual([]);
  expect(crashes(left, taken, prompt, taken)).toEqual([true]);
  const local = { type: "run", flags: {}, caller: { user: "ada" } };
  expect(crashes(local, prompt, local)).toEqual([true]);
});

test("a result is said to be seen only if a model was sent it", async () => {
  const tools = [appTool("look", async () => "ok")];
  const script = calls(["run_code", { code: "return await tools.app__look({})" }]);
  const { host } = await testHost([script, calls(["app__look", {}])], { tools, config: { codeMode: true } });
  const titles = async (session) => (await pageOf(host, session)).match(/(?<=<h4>)Result[^<]*(?= <)/g);
  const { session, stop } = await host.run("Go", { maxTurns: 2 });
  expect([stop, await titles(session)]).toEqual([
    "max_turns",
    ["Result, for the call that made this one", "Result as the model saw it", "Result"],
  ]);

  const client = await host.directCalls();
  await client.call("app__look", {}, {});
  await client.close();
  const direct = (await (await host.store()).list()).find((each) => each.direct);
  expect(await titles(direct.id)).toEqual(["Result"]);
});

test("a question that a new message has overtaken no longer awaits an answer", async () => {
  const config = { servers: { files: { builtin: "filesystem", args: ["."] } } };
  const { host } = await testHost([calls(["files__write_file", { path: "a", content: "" }]), "Done."], { config });
  const { session } = await host.run("Go", { onAsk: "wait" });
  expect(await pageOf(host, session)).toContain("No answer yet.");
  await host.run("Never mind", { session });
  const page = await pageOf(host, session);
  expect([page.includes("No answer yet."), page.includes("It was not answered.")]).toEqual([false, true]);
});

test("a price is asked for only where the cost is missing", () => {
  const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const timeline = buildTimeline("s", numbered([{ type: "reply", blocks: [], stop: "end", usage, cost: null, ms: 0 }]));
  expect(chart(timeline).source.match(/None\.|Unknown: set model\.price\./g)).toEqual([
    "None.",
    "Unknown: set model.price.",
  ]);
});
