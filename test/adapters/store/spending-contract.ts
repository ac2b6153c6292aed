import { expect, test } from "vitest";
import { forkSession } from "../../../host/adapters/store/sessions.ts";
import { addSpending, readCharges } from "../../../host/adapters/store/spending.ts";
import { collect } from "../../support/agent.ts";

export const HOUR = 3_600_000;
const spend = (cost) => ({ usage: { input: 10, output: 1, cacheRead: 0, cacheWrite: 0 }, cost });
export const runBy = (at, user?) => ({ at, type: "run", flags: { user } });
export const reply = (at, model, cost) => ({
  at,
  type: "reply",
  // Long enough for a log with it to be noted.
  blocks: [{ type: "text", text: "word ".repeat(2000) }],
  stop: "end",
  model,
  ...spend(cost),
});

/** Adds entries to a session, which is begun with `first` if it is new. */
export async function extend(store, id, entries, first = {}) {
  const log = await store.own(id);
  const { length } = await collect(log.entries());
  const opening = { at: entries[0].at, type: "session", version: 1, id, workspace: "/w", title: "T", copied: 0 };
  const added = [...(length === 0 ? [{ ...opening, ...first }] : []), ...entries];
  await log.append(
    length,
    added.map((entry, index) => ({ seq: length + index, ...entry })),
  );
  await log.close();
}

/** How every store must count what was spent. */
export function spendingContract(open) {
  const roots = async (store) => (await store.list()).filter(({ parent }) => !parent);
  const costs = async (store, since?) =>
    Object.fromEntries((await addSpending(store, await roots(store), { since })).map(({ id, cost }) => [id, cost]));

  test("each request is charged once, to its own model and user", async () => {
    const store = await open();
    const task = { at: 5, call: "c", tool: "task", arguments: {} };
    await extend(store, "a.1", [runBy(3, "ann"), reply(4, "small", 8)], { parent: { session: "a", call: "c" } });
    await extend(store, "a", [
      runBy(1, "ann"),
      { at: 2, type: "retry", kind: "fatal", model: "big", fallback: "spare", spend: spend(1) },
      reply(2, "spare", 2),
      { ...task, type: "question", question: {}, resume: {}, spend: spend(3) },
      { ...task, type: "finished", status: "ok", content: [], child: "a.1", spend: spend(5) },
      { ...task, type: "finished", tool: "find_tools", status: "ok", content: [], spend: spend(64) },
      runBy(6, "bob"),
      { at: 7, type: "compaction", upTo: 1, after: 1, model: "big", spend: spend(16) },
      { at: 8, type: "stop", reason: "error", request: { model: "big" }, spend: spend(32) },
    ]);
    const charges = (await readCharges(store, await roots(store))).get("a");
    expect(charges.map(({ user, model, turns, cost }) => [user, model, turns, cost])).toEqual([
      ["ann", "big", 0, 1],
      ["ann", "spare", 1, 2],
      ["ann", "find_tools", 0, 64],
      ["bob", "big", 0, 48],
      ["ann", "small", 1, 8],
    ]);
  });

  test("a start in time cuts a session to the millisecond, and what is added later is seen", async () => {
    const store = await open();
    await extend(store, "a", [runBy(1), reply(10, "m", 1), reply(11, "m", 2), reply(HOUR, "m", 4)]);
    const from = async (since) => (await costs(store, since)).a;
    expect([await from(0), await from(11), await from(12), await from(HOUR + 1)]).toEqual([7, 6, 4, 0]);
    await extend(store, "a", [reply(2 * HOUR, "m", null)]);
    expect(await addSpending(store, await roots(store))).toMatchObject([{ cost: null, knownCost: 7, turns: 4 }]);
  });

  test("a fork pays only for what follows the copy, also where its log does not say that it is one", async () => {
    const store = await open();
    await extend(store, "a.1", [runBy(3), reply(4, "m", 8)], { parent: { session: "a", call: "c" } });
    const started = { at: 2, type: "started", call: "c", tool: "task", readOnly: true };
    await extend(store, "a", [runBy(1), reply(2, "m", 1), started]);
    await forkSession(store, "a", "b");
    await extend(store, "b", [reply(9, "m", 2)]);
    await forkSession(store, "b", "c");
    await extend(store, "twin", [runBy(1), reply(2, "m", 1)]);
    for (const [id, more] of [
      ["old1", reply(30, "m", 32)],
      ["old2", reply(31, "m", 64)],
    ]) {
      await extend(store, id, [runBy(20), reply(21, "m", 16), more], { copied: undefined });
    }
    expect(await costs(store)).toEqual({ a: 9, b: 2, c: 0, twin: 1, old1: 48, old2: 64 });
  });

  test("a damaged log has an unknown cost", async () => {
    const store = await open();
    await extend(store, "a", [runBy(1), reply(2, "m", 1), { at: 3, type: "reply" }]);
    expect(await addSpending(store, await roots(store))).toMatchObject([{ cost: null, knownCost: 1 }]);
  });
}
