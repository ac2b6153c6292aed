import { appendFileSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hideCredentials } from "../../../config/credentials.ts";
import { timelineView } from "../../../host/drivers/report/page/items.ts";
import { overview } from "../../../host/drivers/report/page/overview.ts";
import { countProblems } from "../../../host/drivers/report/problems.ts";
import { readTimeline } from "../../../host/drivers/report/read.ts";
import { withSubagents } from "../../../host/drivers/report/timeline.ts";
import { timelineSpend } from "../../../host/drivers/report/totals.ts";
import { appTool, calls, latch, testHost, textIn } from "../../support/agent.ts";
import { project, until } from "../../support/project.ts";
import { CONFIG_SECRET, eventfulSession, PASTED_TOKEN } from "./sessions.ts";

const timelineOf = async (host, session, options?) =>
  readTimeline(await host.store(), session, (text) => text, options);
const whys = (timeline) => timeline.turns.map(({ why }) => why.map(({ text }) => text).join(", "));

describe("maitre report", () => {
  test("writes each turn's causes, each call's verdict, whole results and subagents, without secrets", async () => {
    const place = await eventfulSession({ prompt: `Use ${CONFIG_SECRET} and from-the-shell` });
    const { code, stdout } = await place.run(["report"], { env: { MY_TOKEN: "from-the-shell" } });
    const file = join(place.dir, `maitre-${place.session}.html`);
    expect([code, stdout, statSync(file).mode & 0o777]).toEqual([0, `${file}\n`, 0o600]);

    const page = readFileSync(file, "utf8");
    const text = page.replace(/<[^>]*>/g, "").replaceAll("&quot;", '"');
    for (const cause of [
      "2after2 tool resultsretry",
      "5after2 tool resultscompaction",
      "6aftercut reply",
      "7afterhook",
    ]) {
      expect(text).toContain(cause);
    }
    expect(text).toMatch(/Denied by a rule: deny: run: { command: "git push \*" } \(line \d+\)/);
    expect(text).toMatch(/left out\. Use read_result.*Whole result.*line 700 of the build log/s);
    expect(text).toContain("Nothing in the sources.");
    expect(text).toContain(`Cost$${place.result.cost.toFixed(4)}`);
    expect(text).toContain("token: string");
    for (const secret of [CONFIG_SECRET, PASTED_TOKEN, "hunter2", "from-the-shell"]) expect(page).not.toContain(secret);
    expect(page.match(/<script|<img|<link/g)).toEqual(["<script"]);

    // The .env still tells what to mask when the config no longer loads.
    place.write("agent.yaml", "nonsense: true");
    const later = await place.run(["report", place.session.slice(0, 5), "-o", "-"]);
    expect([later.stdout.startsWith("<!doctype html>"), later.stdout.includes(CONFIG_SECRET)]).toEqual([true, false]);
  });

  test("shows what is intact of a damaged log, and names what the user got wrong", async () => {
    const place = project({ "agent.yaml": { model: "script/s.yaml" }, "s.yaml": [{ say: "The answer." }] });
    expect(await place.run(["report"])).toMatchObject({ code: 2, stderr: expect.stringContaining("no session") });
    const { session } = (await place.run(["run", "--json", "The task"])).json();
    expect(await place.run(["report", "-o", "."])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Cannot write"),
    });
    const config = place.read("agent.yaml");
    const refused = await place.run(["report", "-o", "agent.yaml"]);
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("is not an HTML page")]);
    expect(place.read("agent.yaml")).toBe(config);

    const file = join(place.state, "sessions", session, "log.jsonl");
    const log = readFileSync(file, "utf8");
    const damaged = [
      [log.replace('"type":"stop"', '"type":'), "The answer."],
      [log.replace(/"blocks":\[.*?\]/, '"blocks":7'), "The task"],
      [`junk\n${log}`, session],
    ];
    for (const [text, intact] of damaged) {
      writeFileSync(file, text);
      const { code, stderr } = await place.run(["report", session, "-o", "new/r.html"]);
      expect([code, stderr]).toEqual([0, expect.stringMatching(/^warning: .* is damaged/)]);
      expect(place.read("new/r.html")).toMatch(new RegExp(`>damaged<.*${intact}`, "s"));
    }
  });
});

describe("a timeline", () => {
  test("prices a result for each request that carried it, by the cache's rates", async () => {
    const price = { input: 10, output: 50, cacheRead: 1, cacheWrite: 20 };
    const usage = (read, written) => ({
      input_tokens: 0,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
    });
    const replies = [
      { ...calls(["app__look", { bytes: 3000 }]), usage: usage(0, 100) },
      { ...calls(["app__look", { bytes: 300 }]), usage: usage(100, 1000) },
      { text: "Done.", usage: usage(1100, 100) },
    ];
    const tools = [appTool("look", ({ bytes }) => "x".repeat(bytes))];
    const { host } = await testHost(replies, { tools, config: { model: { name: "claude-sonnet-5-6", price } } });
    const timeline = await timelineOf(host, (await host.run("Go")).session);
    expect(timeline.calls.map(({ resultCost }) => resultCost)).toEqual([
      { tokens: 1000, requests: 2, cost: expect.closeTo((1000 * (20 + 1)) / 1e6, 9) },
      { tokens: 100, requests: 1, cost: expect.closeTo((100 * 20) / 1e6, 9) },
    ]);
  });

  test("stops counting a result once it is compacted, and clips only the largest whole results", async () => {
    const tools = [appTool("look", ({ bytes }) => `${"x".repeat(bytes)}END`)];
    const replies = [
      calls(["app__look", { bytes: 500_000 }], ["app__look", { bytes: 30_000 }]),
      "Done.",
      "A summary.",
      "Yes.",
    ];
    const { host, state } = await testHost(replies, { tools });
    const { session } = await host.run("Go");
    await host.compact(session);
    await host.run("More?", { session });
    const timeline = await timelineOf(host, session, { wholeBytes: 100_000 });
    expect(whys(timeline)).toEqual(["prompt", "2 tool results", "compaction, prompt"]);
    const facts = timeline.calls.map(({ resultCost, clipped, whole }) => [
      resultCost.requests,
      clipped,
      whole.endsWith("END"),
      whole.length < 71_000,
    ]);
    expect(facts).toEqual([
      [1, true, true, true],
      [1, false, true, true],
    ]);

    rmSync(join(state, "sessions", session, "results"), { recursive: true });
    expect((await timelineOf(host, session)).calls.map(({ whole }) => whole)).toEqual([undefined, undefined]);
  });

  test("cuts the texts of a log that is too large for one page, and says so on it", async () => {
    const tools = [appTool("look", () => `START ${"word ".repeat(1000)} MIDDLE ${"word ".repeat(1000)} END`)];
    const { host } = await testHost([calls(["app__look"]), "Done."], { tools });
    const { session } = await host.run("Go");
    const found = async (limits?) => {
      const timeline = await timelineOf(host, session, limits);
      const page = overview(timeline).source + timelineView(timeline).source;
      return ["START", "MIDDLE", "only their two ends"].filter((text) => page.includes(text));
    };
    expect(await found()).toEqual(["START", "MIDDLE"]);
    expect(await found({ loggedBytes: 4000 })).toEqual(["START", "only their two ends"]);
  });

  test("includes a subagent that is still running, and its cost", async () => {
    const [entered, release] = [latch(), latch()];
    const tools = [appTool("look", () => Promise.resolve(entered.open()).then(() => release.opened))];
    const scripts = {
      Go: [calls(["task", { agent: "helper", prompt: "Look" }]), "Done."],
      Look: [calls(["app__look"]), "Seen."],
    };
    const config = { agents: { helper: { description: "Helps." } } };
    const { host, api, entries, logFile } = await testHost((request) => scripts[textIn(request.messages[0])].shift(), {
      tools,
      config,
    });
    const running = host.run("Go", { session: "live", idempotent: true });
    await entered.opened;
    const timeline = await until(async () => {
      const read = await timelineOf(host, "live");
      return withSubagents(read)[1]?.turns.length && read;
    });
    expect(withSubagents(timeline).map(({ agent, stop }) => [agent, stop])).toEqual([
      [undefined, undefined],
      ["helper", undefined],
    ]);
    expect(timelineSpend(timeline).usage).toEqual(api.usage);

    release.open("ok");
    const { usage } = await running;
    expect(timelineSpend(await timelineOf(host, "live")).usage).toEqual(usage);
    const { child } = (await entries("live")).find((entry) => entry.type === "finished");
    appendFileSync(logFile(child), "junk\n");
    expect(withSubagents(await timelineOf(host, "live")).map(({ damage }) => damage)).toEqual([
      undefined,
      expect.stringContaining("damaged"),
    ]);
  });

  test("keeps apart a lost reply's call, a script's calls, and a wait for approval", async () => {
    const seen = latch();
    const tools = [appTool("look", () => Promise.resolve(seen.open()).then(() => "ok"))];
    const look = { calls: [{ name: "app__look", input: { at: 1 }, id: "toolu_same" }] };
    const replies = [
      { ...look, hold: seen.opened, holdAt: "call", break: "reset" },
      look,
      calls(["run_code", { code: "return await tools.app__look({})" }]),
      calls(["files__write_file", { path: "a", content: "" }]),
      "Done.",
    ];
    const config = { codeMode: true, servers: { files: { builtin: "filesystem", args: ["."] } } };
    const { host } = await testHost(replies, { tools, config });
    const { session } = await host.run("Go", { onAsk: "wait" });
    await host.run(undefined, { session, answer: { accept: true } });

    const timeline = await timelineOf(host, session);
    expect(whys(timeline)).toEqual(["prompt, retry", "1 tool result", "1 tool result", "1 tool result, resume"]);
    const lost = timeline.items.filter(({ type }) => type === "lost");
    expect(lost).toMatchObject([{ calls: [{ id: "toolu_same", index: 0 }] }]);
    expect(timeline.turns.flatMap((turn) => turn.calls)).toMatchObject([
      { id: "toolu_same", index: 1, finished: { status: "ok" } },
      { tool: "run_code", nested: [{ tool: "app__look", decision: { verdict: "allow" } }] },
      {
        decision: { by: "user" },
        periods: [{ waiting: true }, { waiting: false }],
        questions: [{ answer: { by: "user" } }],
      },
    ]);
    expect(timeline.activePeriods).toHaveLength(2);
  });
});

test.each([
  ["postgres://me:s3cret@db/x", "postgres://me:[secret]@db/x"],
  ['{\\"apiKey\\": \\"abc123def456\\"}', '{\\"apiKey\\": \\"[secret]\\"}'],
  ["https://x.test/?a=1&token=abc123def456&b=2", "https://x.test/?a=1&token=[secret]&b=2"],
  [JSON.stringify(`a\n${PASTED_TOKEN}\tPASSWORD=hunter2x`), JSON.stringify("a\n[secret]\tPASSWORD=[secret]")],
  ["Authorization: Bearer abc123def456", "Authorization: Bearer [secret]"],
  ["-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA", "-----BEGIN RSA PRIVATE KEY-----[secret]-----END RSA"],
  ['{"key": "PROJ-1234", "max_tokens": 10000000} token = getToken(); Basic arithmetic'],
])("hideCredentials: %j", (text, hidden = text) => {
  expect(hideCredentials(text)).toBe(hidden);
});

test.each(["eyJ1", "-----BEGIN PRIVATE KEY-----"])("hideCredentials takes megabytes of base64 after %s", (start) => {
  expect(hideCredentials(start + "a".repeat(12e6)).slice(0, 40)).toContain("[secret]");
});

test("a call that was denied or never started is not counted as failed", () => {
  const made = ["ok", "error", "interrupted", "denied", "not_started"].map((status) => ({ finished: { status } }));
  expect(countProblems(made)).toEqual({ failed: 2, denied: 1 });
});
