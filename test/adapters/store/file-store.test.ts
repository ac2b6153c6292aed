import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fileStore } from "../../../host/adapters/store/file-store.ts";
import { readEntries } from "../../../host/adapters/store/sessions.ts";
import { sumCharges } from "../../../host/core/charges.ts";
import { collect } from "../../support/agent.ts";
import { tempFolder } from "../../support/project.ts";
import { input, opening, storeContract } from "./contract.ts";

storeContract(() => fileStore(tempFolder()));

const line = (entry) => `${JSON.stringify(entry)}\n`;

function storeWith(content) {
  const state = tempFolder();
  const folder = join(state, "sessions/a");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "log.jsonl"), content);
  return { store: fileStore(state), folder, file: join(folder, "log.jsonl") };
}

test("a last line that is torn at any byte is survived", async () => {
  const last = Buffer.from(line(input(1, "羊")));
  for (let length = 0; length < last.length; length++) {
    const { store } = storeWith(Buffer.concat([Buffer.from(line(opening("a"))), last.subarray(0, length)]));
    const log = await store.own("a");
    const entries = await collect(log.entries());
    expect(entries).toHaveLength(length === last.length - 1 ? 2 : 1);
    await log.append(entries.length, [input(entries.length)]);
    await log.close();
    expect(await readEntries(store, "a")).toEqual([...entries, input(entries.length)]);
  }
});

test.each([
  [`${line(opening("a"))}{"seq":1,"ty\n${line(input(2))}`, /log\.jsonl:2 is damaged: the line is not JSON/],
  [line(opening("a")) + line(input(2)), /:2 is damaged: entry 1 is missing/],
  [line(opening("a")) + line({ seq: 1, type: "reply" }), /:2 is damaged: it lacks "blocks"/],
  [line(input(0)), /:1 is damaged/],
  [line(opening("a", { version: 3 })), /format version 3.*Upgrade/],
])("other damage is reported, and the file is left as it is: %#", async (content, message) => {
  const { store, file } = storeWith(content);
  const log = await store.own("a");
  await expect(collect(log.entries())).rejects.toThrow(message);
  await log.close();
  expect([readFileSync(file, "utf8"), (await store.list()).length]).toEqual([content, 1]);
});

test("only the owner can read a session", async () => {
  const state = tempFolder();
  const log = await fileStore(state).own("a");
  await log.append(0, [opening("a")]);
  await log.putResult("c", "x");
  await log.close();
  const modes = ["", "a", "a/log.jsonl", "a/results"].map(
    (path) => statSync(join(state, "sessions", path)).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o700, 0o600, 0o700]);
});

test("a live owner is named, and a writer that finds the file changed stops", async () => {
  const { store, file } = storeWith(line(opening("a")));
  const log = await store.own("a");
  await collect(log.entries());
  await expect(store.own("a")).rejects.toMatchObject({
    code: "in_use",
    message: expect.stringContaining(`in use by process ${process.pid}`),
  });
  appendFileSync(file, line(input(1)));
  await expect(log.append(1, [input(1)])).rejects.toThrow("Another process");
  await log.close();
});

test("an id cannot name a folder elsewhere", async () => {
  await expect(fileStore(tempFolder()).remove("../..")).rejects.toThrow("not a session id");
});

describe.each([
  ["short", 10],
  ["long", 100_000],
])("the cost of a %s log", (_, length) => {
  const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
  const paid = (seq, cost) => line({ seq, at: 1, type: "reply", blocks: [], stop: "end", model: "m", usage, cost });
  const result = (seq, more) => line({ seq, at: 1, type: "finished", call: "c", status: "ok", content: [], ...more });
  const said = (seq) => line({ seq, at: 1, type: "input", source: "user", parts: [], padding: "x".repeat(length) });
  const start = line(opening("a")) + said(1) + paid(2, 1);
  const costOf = async (store) => sumCharges((await store.charges(["a"], 0)).get("a")).cost;

  test("follows the log as it grows", async () => {
    const { store, file } = storeWith(start);
    expect([await costOf(store), await costOf(store)]).toEqual([1, 1]);
    appendFileSync(file, result(3, {}) + result(4, { spend: { usage, cost: 2 } }) + paid(5, 4).slice(0, 50));
    expect(await costOf(store)).toBe(3);
    appendFileSync(file, paid(5, 4).slice(50, -1));
    expect(await costOf(store)).toBe(7);
  });

  test.each([
    ["a line is missing", said(4)],
    ["a line is not JSON", `${paid(3, 2).slice(0, 50)}\n`],
    ["a free line has swallowed a paid one", said(3).slice(0, 40) + paid(4, 2) + said(5)],
    ["it has done so at the end", said(3).slice(0, 40) + paid(4, 2)],
  ])("is unknown if %s", async (_, rest) => {
    expect(await costOf(storeWith(start + rest).store)).toBeNull();
  });
});

test.each([10, 20_000, 300_000])("a stop is listed behind notes of %i characters each", async (length) => {
  const notes = [3, 4].map((seq) => input(seq, "羊".repeat(length)));
  const before = [opening("a"), input(1, "x".repeat(40_000))];
  const stop = { seq: 2, at: 5, type: "stop", reason: "completed" };
  const stopOf = async (entries) => (await storeWith(entries.map(line).join("")).store.list())[0].stop;
  expect(await stopOf([...before, stop, ...notes])).toBe("completed");
  expect(await stopOf([...before, { ...stop, type: "reply" }, ...notes])).toBeUndefined();
});
