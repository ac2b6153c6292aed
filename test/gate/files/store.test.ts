import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readEntries, streamEntries } from "../../../host/adapters/store/sessions.ts";
import { textPart } from "../../../host/core/content.ts";
import { fold } from "../../../host/core/fold.ts";
import { seenIn } from "../../../host/core/seen.ts";
import { loadFiles } from "../../../host/loop/load-files.ts";
import { agentProject, appTool, calls, resultsIn, testHost } from "../../support/agent.ts";
import { drawPng, imagePart, imagesIn, noisePng } from "../../support/images.ts";
import { ROOT } from "../../support/project.ts";
import { followScreenshot } from "./screenshot-session.ts";

const shot = (draw) => appTool("shot", ({ n }) => ({ content: [textPart(`Shot ${n}.`), imagePart(draw(n))] }));
const shots = (count) => Array.from({ length: count }, (_, n) => calls(["app__shot", { n }]));
const small = (n) => drawPng(4, 4, () => n);

test("images are beside the log before an entry names them, and a lost one is said", async () => {
  const { api, open, state, logFile } = await testHost([...shots(2), "Done.", "Again."], { tools: [shot(small)] });
  const present = [];
  function observe(session, { content = [] }) {
    for (const { stored } of content.slice(1))
      present.push(existsSync(join(state, "sessions", session, "files", stored)));
  }
  const { session } = await (await open({}, { observe })).run([textPart("Go."), imagePart(small(9))]);
  expect(present).toEqual([true, true]);
  expect(imagesIn(api.requests[2])).toEqual([small(9), small(0), small(1)]);
  expect(readFileSync(logFile(session), "utf8")).not.toContain("iVBOR");

  const folder = join(state, "sessions", session, "files");
  const [gone, damaged, whole] = readdirSync(folder).map((name) => join(folder, name));
  rmSync(gone);
  writeFileSync(damaged, small(77));
  const warnings = [];
  const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
  expect((await (await open()).run("More.", { session, onEvent })).text).toBe("Again.");
  expect(imagesIn(api.requests[3])).toEqual([readFileSync(whole)]);
  expect(JSON.stringify(api.requests[3]).match(/missing or damaged/g)).toHaveLength(2);
  expect(warnings).toEqual(Array(2).fill(expect.stringContaining("missing or damaged")));
});

test("old images leave before a request has too many bytes, and their text and the user's image stay", async () => {
  const counts = [];
  const replies = [...shots(4), "Done."];
  let last;
  function reply(request) {
    counts.push(imagesIn(request).length);
    last = request;
    return replies.shift();
  }
  const { host } = await testHost(reply, { tools: [shot((n) => noisePng(1000, 1100, n))], retain: false });
  await host.run([textPart("Go."), imagePart(small(9))]);
  expect(counts).toEqual([1, 2, 3, 2, 3]);
  expect(JSON.stringify(last.messages[2])).toMatch(/Shot 0\..*An image was cleared/);
});

test("attachments leave, the oldest first and with a warning, before a request has too many", async () => {
  const config = { context: { compactAt: 900_000 } };
  const { api, host } = await testHost(["One.", "Two.", "Three."], { config });
  const warnings = [];
  const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
  let session;
  for (const count of [80, 15, 8]) {
    ({ session } = await host.run([textPart("Go."), ...Array(count).fill(imagePart(small(count)))], {
      session,
      onEvent,
    }));
  }
  expect(api.requests.map((request) => imagesIn(request).length)).toEqual([80, 95, 23]);
  expect(warnings).toEqual([expect.stringContaining("Attach again")]);
});

test("an image counts toward compaction by its pixels", async () => {
  const run = async (side) => {
    const tools = [shot((n) => drawPng(side, side, () => n))];
    const { host, entries } = await testHost([...shots(3), "Done."], {
      tools,
      config: { context: { compactAt: 8000 } },
    });
    return (await entries((await host.run("Go.")).session)).some(({ type }) => type === "compaction");
  };
  expect([await run(100), await run(2000)]).toEqual([false, true]);
});

test("compacted results are let go, and can still be read, with what they showed and their ids", async () => {
  const page = (n) => `page ${n} `.repeat(400);
  const tools = [
    appTool("page", ({ n }) => ({ content: [textPart(page(n))], files: { "/a": `v${n}` }, masked: n === 0 })),
  ];
  const call = (n, id = `p${n}`) => ({ calls: [{ id, name: "app__page", input: { n } }] });
  const main = [
    ...[0, 1, 2, 3, 4, 5, 6].map((n) => call(n)),
    "Done.",
    call(7, "p0"),
    calls(["read_result", { id: "p0" }]),
    "Read.",
  ];
  const reply = (request) => (request.tools?.length ? main.shift() : "A summary.");
  const { api, host, open } = await testHost(reply, { tools, config: { context: { compactAt: 4000 } } });
  const { session } = await host.run("Go.");
  const state = await fold(streamEntries(await host.store(), session));
  expect(state.calls.has("p0")).toBe(false);
  expect(seenIn(state, undefined)).toMatchObject({ files: new Map([["/a", "v6"]]), masked: true });
  await (await open()).run("Read the first.", { session });
  expect(resultsIn(api.requests.at(-1))[0].text).toContain(page(0));
});

test.each(["session-v1-images", "session-v2"])(
  "the stored %s is shown, forked, reported and carried on",
  async (name) => {
    const { api, run, dir, state, read } = await agentProject(["Again."]);
    cpSync(join(ROOT, "test/fixtures", name), join(state, "sessions/old"), { recursive: true });
    const file = join(state, "sessions/old/log.jsonl");
    writeFileSync(file, readFileSync(file, "utf8").replaceAll("/workspace", dir));
    const copy = (await run(["sessions", "fork", "old"])).stdout.trim();
    await run(["sessions", "rm", "old"]);

    const parts = (await run(["sessions", "show", copy, "--json"]))
      .json()
      .flatMap((entry) => entry.parts ?? entry.content ?? []);
    const given = parts.filter(({ type }) => type === "image").map(({ data }) => Buffer.from(data, "base64"));
    expect(given.map((bytes) => bytes.readUInt32BE(16))).toEqual([4, 2400]);
    await run(["report", copy, "-o", "r.html"]);
    expect(read("r.html")).toContain("image/png");
    expect((await run(["resume", copy, "Once more."])).stdout).toBe("Again.\n");
    const sent = imagesIn(api.requests[0]).map((bytes) => bytes.readUInt32BE(16));
    expect(sent).toEqual([4, name === "session-v2" ? 2000 : 2400]);
  },
);

test("a large screenshot is scaled, served, forked, exported, reported and pruned", async () => {
  const countStored = ({ state }) =>
    readdirSync(join(state, "sessions"), { recursive: true }).filter((name) => name.endsWith(".png")).length;
  await followScreenshot({}, countStored);
}, 120_000);

test("an image that has left the conversation is not read again", async () => {
  const tools = [shot((n) => drawPng(2000, 2000, () => n))];
  const main = [...shots(3), "Done.", "Again."];
  const reply = (request) => (request.tools?.length ? main.shift() : "A summary.");
  const { api, host, open, state } = await testHost(reply, { tools, config: { context: { compactAt: 8000 } } });
  const { session } = await host.run("Go.");
  rmSync(join(state, "sessions", session, "files"), { recursive: true });
  const warnings = [];
  const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
  const stillSent = imagesIn(api.requests.at(-1)).length;
  await (await open({ context: { compactAt: 100_000 } })).run("More.", { session, onEvent });
  expect([stillSent, warnings]).toEqual([1, [expect.stringContaining("missing or damaged")]]);
});

test("the service's copy of a version 1 log has none of its images' bytes", async () => {
  const { host, state } = await testHost([]);
  cpSync(join(ROOT, "test/fixtures/session-v1-images"), join(state, "sessions/old"), { recursive: true });
  const held = JSON.stringify(await readEntries(await host.store(), "old"));
  expect([held.includes("image/png"), held.includes("iVBOR")]).toEqual([true, false]);
});

test("an image is read once while it is sent, and its bytes are let go when it leaves", async () => {
  const [first, second] = ["a", "b"].map((stored) => ({ type: "image", mediaType: "image/png", stored, bytes: 1 }));
  const reads = [];
  const log = { getFile: async (name) => reads.push(name) && Buffer.from(name) };
  const run = { journal: { log, state: {} } };
  const send = (...parts) => {
    run.journal.state.history = [{ type: "input", parts }];
    return loadFiles(run);
  };
  await send(first);
  await send(first, second);
  const loaded = await send(second);
  expect([reads, loaded.has(first), loaded.has(second)]).toEqual([["a", "b"], false, true]);
});
