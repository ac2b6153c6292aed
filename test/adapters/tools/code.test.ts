import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { codeSource } from "../../../host/adapters/tools/code/index.ts";
import { errorResult, textResult } from "../../../host/core/tool.ts";
import { call, catalogs, listing } from "./fixtures.ts";

/** Runs a script whose calls are answered by `answer`, and recorded. */
async function run(code, { answer = async (_name, _args) => textResult("ok"), signal = undefined, ...limits } = {}) {
  const { tools } = await codeSource({ seconds: 60, memoryMegabytes: 64, calls: 100, ...limits }).list();
  const calls = [];
  const gate = (name, args) => {
    calls.push([name, args]);
    return answer(name, args);
  };
  return { ...(await call(tools[0], { code }, { call: gate, ...(signal && { signal }) })), calls };
}

test("a tool's value is its structured result, else its JSON, else its text", async () => {
  const results = {
    a: { ...textResult("1"), structured: { n: 2 } },
    b: textResult("[3]"),
    "c-d": textResult("天\0😀"),
  };
  const { text, calls } = await run(`return [await tools.a({ x: 1 }), await tools.b(), await tools["c-d"]()] // end`, {
    answer: async (name) => results[name],
  });
  expect(JSON.parse(text)).toEqual([{ n: 2 }, [3], "天\0😀"]);
  expect(calls).toEqual([
    ["a", { x: 1 }],
    ["b", {}],
    ["c-d", {}],
  ]);
});

test("what JSON would lose is returned all the same", async () => {
  expect((await run(`return [new Map([["a", new Set([1])]]), 2n]`)).text).toBe('[{"a":[1]},2]');
});

test("an error result, or a call without an object, is an exception that the script can catch", async () => {
  const { text, calls } = await run(`return Promise.all([{}, "x"].map((a) => tools.rm(a).catch((e) => e.message)))`, {
    answer: async () => errorResult("Denied."),
  });
  expect(JSON.parse(text)).toEqual(["Denied.", "rm takes one object of named arguments."]);
  expect(calls).toHaveLength(1);
});

test("there is nothing but tools", async () => {
  const { text } = await run(`
    const outer = tools.a.constructor("return globalThis")();
    const found = ["process", "require", "fetch", "std", "os", "setTimeout", "send"].filter((name) => name in outer);
    return [found, await import("node:fs").then(() => "imported", () => "refused")];`);
  expect(JSON.parse(text)).toEqual([[], "refused"]);
});

test("a failure gives its line, and the calls that were made", async () => {
  expect(await run(`await tools.write({ path: "a" });\nnull.x;`)).toMatchObject({
    isError: true,
    text: expect.stringMatching(
      /^The script failed\. TypeError at line 2: .*\nCalls made: 1:\n- write {"path":"a"}: done\nThe last result, from write: ok$/,
    ),
  });
});

test.each([
  ["return (", /SyntaxError/],
  ["throw { code: 7 }", /"code":7/],
  ["await new Promise(() => {})", /nothing will ever settle/],
  ["const f = () => f() + 1; f()", /stack/],
  ["return { a: tools.a() }", /Await it first/],
  ["const all = []; for (;;) all.push(new Array(1e6).fill(0))", /out of memory.*64 MB/],
])("%s is an error result", async (code, message) => {
  expect(await run(code)).toMatchObject({ isError: true, text: expect.stringMatching(message) });
});

test.each(["for (;;) try { for (;;); } catch {}", `/(a+)+$/.test("a".repeat(99) + "!")`])(
  "the deadline ends %s",
  async (code) => expect((await run(code, { seconds: 0.3 })).text).toContain("time limit of 0.3 s"),
);

test("waiting for a tool does not count toward the deadline", async () => {
  const answer = () => sleep(4200, textResult("late"));
  expect((await run("return tools.slow()", { answer, seconds: 4 })).text).toBe("late");
});

test("the cap on calls cannot be caught", async () => {
  const { text, calls } = await run("for (;;) await tools.a().catch(() => {})", { calls: 30 });
  expect(text).toContain("more than 30 calls");
  expect(calls).toHaveLength(30);
});

test("calls that were not awaited are made, in order, unless the script fails", async () => {
  const start = "for (let i = 0; i < 20; i++) tools.a({ i });";
  expect((await run(start)).calls.map(([, args]) => args.i)).toEqual([...Array(20).keys()]);
  expect((await run(`${start} throw new Error("no")`)).calls).toEqual([]);
});

test.each([
  'tools.rm(); return "Removed."',
  '[1, 2].forEach(async () => { await tools.rm() }); return "Removed."',
  'tools.rm(); await tools.ls(); await tools.ls(); return "Removed."',
])("a failure that nothing caught is not passed over: %s", async (code) => {
  const answer = async (name) => (name === "rm" ? errorResult("Denied.") : textResult("ok"));
  expect(await run(code, { answer })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/Nothing awaited or caught this: Error: Denied\..*rm \{\}: failed/s),
  });
});

test("a failure that is caught late is caught", async () => {
  const answer = async (name) => (name === "rm" ? errorResult("Denied.") : textResult("ok"));
  const code = "const early = tools.rm(); await tools.ls(); await tools.ls(); try { await early } catch { return 1 }";
  expect((await run(code, { answer })).text).toBe("1");
});

test("an abort ends a busy script", async () => {
  const abort = new AbortController();
  const answer = async () => {
    setImmediate(() => abort.abort());
    return textResult("ok");
  };
  expect((await run("await tools.a(); for (;;);", { answer, signal: abort.signal })).text).toContain("interrupted");
});

test("a call that halts the run ends the script, and the halt is passed on", async () => {
  const halt = { reason: "denied", message: "Stop." };
  const result = await run("await tools.a().catch(() => {}); await tools.b()", {
    answer: async () => ({ ...errorResult("No."), halt }),
  });
  expect(result).toMatchObject({ halt, calls: [["a", {}]] });
});

test("a gate that throws, as on a full disk, fails the call at once", async () => {
  await expect(run("await tools.a()", { answer: () => Promise.reject(new Error("ENOSPC")) })).rejects.toThrow("ENOSPC");
});

test.each([
  "a\n[Lines 1-2000 of 2500. For more, use offset 2001.]",
  "a\n[1-200 of 20000. For more, use offset 200.]\n[The search stopped early, as it was too wide.]",
  "a\n[900 bytes left out. To read on, use output with id job-1 and offset 7.]\nz",
])("a part of a result is not taken for the whole: %j", async (part) => {
  const code = "return [await tools.read({}).catch((e) => e.message), await tools.read({ offset: 1 })]";
  const { text } = await run(code, { answer: async () => textResult(part) });
  expect(JSON.parse(text)).toEqual([expect.stringMatching(/^read ran, but gave only a part.*offset \d/), part]);
});

test("a failure shows a short sample of the last result that the script got", async () => {
  const rows = Array.from({ length: 5000 }, (_, id) => ({ id }));
  const answer = async (name) =>
    name === "a" ? { ...textResult("5000 rows"), structured: { rows } } : errorResult("No.");
  const { text } = await run(`const all = await tools.a(); await tools.b().catch(() => {}); all.items.length`, {
    answer,
  });
  expect(text).toContain('The last result, from a: {"rows":[{"id":0},');
  expect(text.length).toBeLessThan(1200);
});

test("in code mode, and only there, a tool's description has the shape of its output", async () => {
  const order = {
    properties: { id: { type: "integer" }, "ship-to": { type: ["string", "null"] }, next: { $ref: "#/$defs/order" } },
    required: ["id"],
  };
  const properties = { orders: { type: "array", items: { $ref: "#/$defs/order" } }, state: { enum: ["a", "b"] } };
  const outputSchema = { type: "object", properties, required: ["orders"], $defs: { order } };
  const shop = listing("shop", [{ name: "orders", description: "Lists.", details: { outputSchema } }]);
  const described =
    'Lists.\nIn run_code it returns { orders: Array<{ id: number, "ship-to"?: string | null, next?: … }>, state?: "a" | "b" }';
  const code = await codeSource().list();
  expect((await catalogs([shop])()).offered[0].description).toBe("Lists.");
  expect((await catalogs([shop, code])()).offered[0].description).toBe(described);
  const { tools } = await catalogs([shop, code], { defer: { shop: true } })();
  expect(JSON.parse((await call(tools.get("find_tools"), { query: "orders" })).text).description).toBe(described);
});
