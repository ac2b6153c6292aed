import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { forkSession, readEntries, removeSession } from "../../../host/adapters/store/sessions.ts";
import { StaleWriterError } from "../../../host/core/log.ts";
import { collect } from "../../support/agent.ts";

export const opening = (id, more = {}) => ({
  seq: 0,
  at: 1000,
  type: "session",
  version: 1,
  id,
  workspace: "/w",
  title: "A task",
  ...more,
});
export const input = (seq, text = "hi") => ({
  seq,
  at: 2000,
  type: "input",
  source: "user",
  parts: [{ type: "text", text }],
});

/** What every store must do. `open` gives an empty one, which it closes when the test ends. */
export function storeContract(open) {
  async function stored(store, id, entries) {
    const log = await store.own(id);
    await log.append(0, entries, { durable: true });
    await log.close();
  }

  test("entries and whole results come back as they were stored", async () => {
    const store = await open();
    const text = "nul \0, line\nbreak, \u2028, 羊 😀";
    const log = await store.own("a");
    expect(await collect(log.entries())).toEqual([]);
    await log.append(0, [opening("a")]);
    await log.append(1, [input(1, text), input(2, "lone \ud83d")], { durable: true });
    await log.putResult("../odd/id", "first");
    await log.putResult("../odd/id", text);

    const view = await store.view("a");
    expect(await collect(view.entries())).toEqual([opening("a"), input(1, text), input(2, "lone \ud83d")]);
    expect([await view.getResult("../odd/id"), await view.getResult("none")]).toEqual([text, undefined]);
    await Promise.all([view.close(), log.close()]);
  });

  test("an append at the wrong place is refused, and changes nothing", async () => {
    const store = await open();
    await stored(store, "a", [opening("a"), input(1)]);
    const log = await store.own("a");
    await expect(log.append(1, [input(1, "stale")])).rejects.toThrow(StaleWriterError);
    await expect(log.append(3, [input(3, "gap")])).rejects.toThrow(StaleWriterError);
    await log.close();
    expect(await readEntries(store, "a")).toEqual([opening("a"), input(1)]);
  });

  test("of several that would drive a session, only one can add to it", async () => {
    const store = await open();
    await stored(store, "a", [opening("a")]);
    const owners = await Promise.allSettled([1, 2, 3].map(() => store.own("a")));
    const logs = owners.flatMap((owner) => owner.value ?? []);
    const appends = await Promise.allSettled(logs.map((log) => log.append(1, [input(1)])));
    expect(appends.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
    await Promise.all(logs.map((log) => log.close()));
  });

  test("sessions are listed newest first and by prefix, and one with no entry is not", async () => {
    const store = await open();
    const stop = (at) => ({ seq: 1, at, type: "stop", reason: "waiting" });
    await stored(store, "a_1", [opening("a_1", { configFile: "/w/agent.yaml" }), stop(5000)]);
    await stored(store, "ab1", [opening("ab1"), stop(6000)]);
    await (await store.own("empty")).close();
    expect((await store.list()).map(({ id }) => id)).toEqual(["ab1", "a_1"]);
    expect(await store.list("a_")).toMatchObject([
      {
        id: "a_1",
        workspace: "/w",
        configFile: "/w/agent.yaml",
        title: "A task",
        createdAt: 1000,
        updatedAt: 5000,
        stop: "waiting",
      },
    ]);
  });

  test("a session is listed as stopped until its next run begins", async () => {
    const store = await open();
    await stored(store, "a", [opening("a"), { seq: 1, at: 2000, type: "stop", reason: "completed" }]);
    const log = await store.own("a");
    await log.append(2, [{ ...input(2), source: "note" }]);
    expect((await store.list())[0].stop).toBe("completed");
    await log.append(3, [{ seq: 3, at: 3000, type: "run", flags: {} }, input(4)]);
    expect((await store.list())[0].stop).toBeUndefined();
    await log.close();
  });

  test("a log of many pages is read in order, whole or an entry at a time, and is forked whole", async () => {
    const store = await open();
    const texts = Array.from({ length: 2100 }, (_, at) => (at < 4 ? "羊".repeat(700_000) : `text ${at}`));
    const entries = [opening("a"), ...texts.map((text, at) => input(at + 1, text))];
    await stored(store, "a", entries);
    await forkSession(store, "a", "b");
    const view = await store.view("b");
    expect([await view.entry(2100), await view.entry(5), await view.entry(2101)]).toEqual([
      entries[2100],
      entries[5],
      undefined,
    ]);
    expect(await collect(view.entries(2099))).toEqual(entries.slice(2099));
    expect((await collect(view.entries())).slice(1)).toEqual(entries.slice(1));
    await view.close();
  });

  test("a log that is filled only in part is not there", async () => {
    const store = await open();
    const log = await store.own("a");
    async function* failing() {
      yield* [opening("a"), input(1, "x".repeat(5_000_000))];
      expect(await store.list()).toEqual([]);
      throw new Error("The source broke.");
    }
    await expect(log.fill(failing())).rejects.toThrow("The source broke.");
    await log.close();
    expect([await store.list(), await readEntries(store, "a")]).toEqual([[], []]);
  });

  test("files follow a fork as far as it goes, and go with their session", async () => {
    const store = await open();
    const contents = [0, 1, 2].map((byte) => Buffer.of(0, 255, byte));
    const files = contents.map((bytes) => ({
      type: "image",
      mediaType: "image/png",
      stored: `${createHash("sha256").update(bytes).digest("hex")}.png`,
      bytes: 3,
    }));
    const log = await store.own("a");
    for (const [at, bytes] of contents.entries()) await log.putFile(files[at].stored, bytes);
    // A model chooses the ids of calls.
    await log.putResult(files[0].stored, "a result");
    const scaled = { ...files[0], scaled: { note: "", pieces: [files[1]] } };
    await log.append(0, [opening("a"), { ...input(1), parts: [scaled] }, { ...input(2), parts: [files[2]] }]);
    await log.close();

    await forkSession(store, "a", "b", 2);
    await removeSession(store, "a");
    const [copy, gone] = [await store.view("b"), await store.view("a")];
    const names = [...files.map(({ stored }) => stored), "../log.jsonl"];
    expect(await Promise.all(names.map(copy.getFile))).toEqual([contents[0], contents[1], undefined, undefined]);
    expect(await gone.getFile(names[0])).toBeUndefined();
    await Promise.all([copy.close(), gone.close()]);
  });

  test("a fork and a removal take the results and the subagents along", async () => {
    const store = await open();
    const finished = {
      seq: 1,
      at: 2000,
      type: "finished",
      call: "c",
      status: "ok",
      content: [],
      wholeBytes: 5,
      child: "a.1",
    };
    await stored(store, "a", [opening("a"), finished]);
    await stored(store, "a.1", [opening("a.1", { parent: { session: "a", call: "c" } })]);
    const log = await store.own("a");
    await log.putResult("c", "whole");
    await log.close();

    await forkSession(store, "a", "b");
    await removeSession(store, "a");
    expect((await store.list()).map(({ id }) => id).sort()).toEqual(["b", "b.1"]);
    expect(await readEntries(store, "b")).toEqual([opening("b", { copied: 2 }), { ...finished, child: "b.1" }]);
    expect((await readEntries(store, "b.1"))[0].parent.session).toBe("b");
    const [copy, gone] = [await store.view("b"), await store.view("a")];
    expect([await copy.getResult("c"), await gone.getResult("c")]).toEqual(["whole", undefined]);
    await Promise.all([copy.close(), gone.close()]);
  });
}
