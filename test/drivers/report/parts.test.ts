import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { timelineView } from "../../../host/drivers/report/page/items.ts";
import { overview } from "../../../host/drivers/report/page/overview.ts";
import { readTimeline } from "../../../host/drivers/report/read.ts";
import { timelineSpend } from "../../../host/drivers/report/totals.ts";
import { agentProject, appTool, calls, testHost, textIn } from "../../support/agent.ts";

const timelineOf = async (host, session, options?) =>
  readTimeline(await host.store(), session, (text) => text, options);
const pageOf = (timeline) => overview(timeline).source + timelineView(timeline).source;
const tools = [appTool("look", ({ at }) => `Seen ${at}.`)];
const looks = (count) =>
  Array.from({ length: count }, (_, at) => calls(["app__look", { at }], ["app__look", { at: -at - 1 }]));

test("the parts of a long session hold each turn and call once, and whole, wherever they are cut", async () => {
  const { host } = await testHost([...looks(4), "Half.", ...looks(3), "Done."], { tools });
  const { session } = await host.run("Go");
  await host.run("On", { session });
  const facts = ({ turns }) =>
    turns.map(({ number, calls }) => [number, calls.map((call) => [call.started, call.finished, call.resultCost])]);
  const whole = await timelineOf(host, session);
  expect(whole.part).toBeUndefined();

  for (let entries = 12; entries < 24; entries++) {
    const last = await timelineOf(host, session, { entries });
    expect(last.part).toEqual({ number: last.part.of, of: last.part.of, turns: 9, spend: timelineSpend(whole) });
    const numbers = Array.from({ length: last.part.of }, (_, at) => at + 1);
    const parts = await Promise.all(numbers.map((part) => timelineOf(host, session, { entries, part })));
    expect(parts.flatMap(facts)).toEqual(facts(whole));
    const pages = parts.map(pageOf);
    expect(pages.join()).not.toMatch(/Unfinished|Resumed|without a reply/);
    expect(pages.map((page) => page.includes("Continued"))).toEqual(numbers.map((part) => part < last.part.of));
  }
});

test("a subagent for which the page has no room is named, and its cost is still counted", async () => {
  const task = (prompt) => calls(["task", { agent: "helper", prompt }]);
  const scripts = { Go: [task("Long"), task("Short"), "Done."], Long: [...looks(6), "Seen."], Short: ["Seen."] };
  const config = { agents: { helper: { description: "Helps." } } };
  const { host } = await testHost((request) => scripts[textIn(request.messages[0])].shift(), { tools, config });
  const { session, usage } = await host.run("Go");
  const timeline = await timelineOf(host, session, { entries: 30 });
  expect(timeline.calls.map(({ child }) => child?.turns.length)).toEqual([undefined, 1]);
  expect(timelineSpend(timeline).usage).toEqual(usage);
  const child = timeline.calls[0].finished.child;
  expect(overview(timeline).source).toContain(`maitre report ${child}`);
  expect(pageOf(timeline)).not.toContain("is gone");
  expect((await timelineOf(host, child)).turns).toHaveLength(7);
});

test("maitre report writes the last part, says so, and gives another with --part", async () => {
  const place = await agentProject(["Done."], { "agent.yaml": {} });
  const { session } = (await place.run(["run", "--json", "Go"])).json();
  const file = join(place.state, "sessions", session, "log.jsonl");
  const entries = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map(JSON.parse as (text: string) => object);
  const [reply, stop] = entries.splice(-2);
  const padding = Array(7500).fill({ at: 1, type: "flow" });
  const lines = [...entries, reply, ...padding, ...padding, reply, stop].map((entry, seq) => ({ ...entry, seq }));
  writeFileSync(file, lines.map((entry) => `${JSON.stringify(entry)}\n`).join(""));

  const last = await place.run(["report"]);
  expect(last.stdout.trim()).toMatch(/-part-2\.html$/);
  for (const text of [last.stderr, readFileSync(last.stdout.trim(), "utf8")]) {
    expect(text).toContain("part 2 of 2, with turns 2 to 2");
    expect(text).toContain(`maitre report ${session} --part 1`);
  }
  const first = await place.run(["report", "--part", "1", "-o", "-"]);
  expect(first.stdout.match(/id="turn-\d+"/g)).toEqual(['id="turn-1"']);
  expect((await place.run(["report", "--part", "3"])).stderr).toContain("has 2 parts, and no part 3");
});
