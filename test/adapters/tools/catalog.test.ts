import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, catalogs, listing } from "./fixtures.ts";

const offered = (catalog) => catalog.offered.map((tool) => tool.name);
const origins = (catalog) =>
  Object.fromEntries([...catalog.tools].filter(([, tool]) => tool.origin).map(([name, tool]) => [name, tool.origin]));
/** Tools of about 350 tokens each. */
const bulky = (count) => Array.from({ length: count }, (_, i) => ({ name: `t${i}`, description: "word ".repeat(200) }));

describe("names", () => {
  test("names that a provider refuses get an alias, and calls reach the original", async () => {
    const catalog = await catalogs([listing("My Server", ["a.b", "x/y", "n".repeat(70)]), listing("1pw", ["get"])])();
    expect(offered(catalog)).toEqual([
      "My_Server__a_b",
      expect.stringMatching(/^My_Server__n{44}_[0-9a-f]{8}$/),
      "My_Server__x_y",
      "_1pw__get",
      "read_result",
    ]);
    expect((await call(catalog.tools.get("My_Server__x_y"), {})).text).toBe("My Server/x/y");
  });

  test("of tools that clean to one name, the one that was valid keeps it", async () => {
    const catalog = await catalogs([
      listing("a.b", ["search"]),
      listing("a_b", ["search", "read.file", "read_file"]),
    ])();
    expect(Object.keys(origins(catalog))).toHaveLength(4);
    expect(origins(catalog)).toMatchObject({ a_b__search: { server: "a_b" }, a_b__read_file: { name: "read_file" } });
  });

  test("any tools get valid, distinct names, whatever their order", async () => {
    const name = fc.string({ unit: fc.constantFrom(..."a_.-1 天", "__", "x".repeat(30)), minLength: 1, maxLength: 4 });
    const servers = fc.dictionary(name, fc.uniqueArray(name, { maxLength: 8 }));
    const property = fc.asyncProperty(servers, async (given) => {
      const entries = Object.entries(given);
      const forward = origins(await catalogs(entries.map(([server, tools]) => listing(server, tools)))());
      const reversed = entries.toReversed().map(([server, tools]) => listing(server, tools.toReversed()));
      expect(origins(await catalogs(reversed)())).toEqual(forward);
      expect(Object.keys(forward)).toHaveLength(Object.values(given).flat().length);
      for (const alias of Object.keys(forward)) expect(alias).toMatch(/^[A-Za-z_][\w-]{0,63}$/);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("a name in another script is kept in the description", async () => {
    const catalog = await catalogs([listing("s", [{ name: "天气", description: "查询" }])])();
    expect(catalog.offered[0].description).toBe("天气: 查询");
  });
});

describe("merging", () => {
  test("the catalog is the same object until a listing changes, and a server's own order does not matter", async () => {
    const listings = [listing("s", ["b", "a"])];
    const current = catalogs(listings);
    const first = await current();
    expect(await current()).toBe(first);
    listings[0] = listing("s", ["a", "b"]);
    expect(await current()).not.toBe(first);
    expect((await current()).offered).toEqual(first.offered);
  });

  test("schemas are repaired once for all catalogs over a listing", async () => {
    const listings = [listing("s", ["a"])];
    const [one, two] = [await catalogs(listings)(), await catalogs(listings)()];
    expect(one.offered[0].inputSchema).toBe(two.offered[0].inputSchema);
  });

  test("one odd tool costs only that tool, with a warning", async () => {
    const catalog = await catalogs([
      listing("s", ["good", { name: "odd", inputSchema: { type: "string" } }, "good"]),
    ])();
    expect(offered(catalog)).toEqual(["s__good", "read_result"]);
    expect(catalog.warnings).toEqual([
      'Tool "odd" of server "s" is left out: its input schema does not describe an object.',
      'Tool "good" of server "s" is left out: an earlier tool has that name.',
    ]);
  });

  test("a denied tool is known but not offered or counted, and a server with no other says nothing", async () => {
    const listings = [listing("big", bulky(100), "Use big."), listing("small", ["a"], "Use small.")];
    const catalog = await catalogs(listings, {
      toolVerdict: (tool) => (tool.name.startsWith("big") ? "deny" : "ask"),
    })();
    expect(catalog.tools.has("big__t0")).toBe(true);
    expect(offered(catalog)).toEqual(["small__a", "read_result"]);
    expect(catalog.instructions).toEqual(["Use small."]);
  });

  test("a server past the limit on tools is cut, with a warning", async () => {
    const catalog = await catalogs([
      listing(
        "s",
        Array.from({ length: 20_001 }, (_, i) => `t${i}`),
      ),
    ])();
    expect(catalog.deferred.size).toBe(20_000);
    expect(catalog.warnings).toEqual(['Server "s" has 20001 tools. Only its first 20000 are used.']);
  });
});

describe("deferral", () => {
  const servers = (catalog) => [...new Set([...catalog.deferred].map((name) => name.split("__")[0]))];

  test("under 10,000 tokens nothing is deferred", async () => {
    const catalog = await catalogs([listing("a", bulky(25))])();
    expect(catalog.deferred.size).toBe(0);
    expect(catalog.tools.has("find_tools")).toBe(false);
  });

  test("past that, the largest servers go until 2,000 remain, and each gets one line", async () => {
    const catalog = await catalogs([listing("a", bulky(8)), listing("b", bulky(4)), listing("c", bulky(30))])();
    expect(servers(catalog)).toEqual(["a", "c"]);
    expect(offered(catalog).slice(3)).toEqual(["b__t3", "read_result", "find_tools", "use_tool"]);
    expect(catalog.instructions[0].split("\n").slice(1)).toEqual([
      "- a (8): a__t0, a__t1, a__t2, a__t3, a__t4, a__t5, a__t6, a__t7",
      expect.stringMatching(/^- c \(30\): c__t0, c__t1, t10, /),
    ]);
  });

  test("the bundled file and shell tools stay while deferring the others is enough", async () => {
    const builtin = { files: "filesystem", shell: "shell" };
    const deferredWith = async (fileTools) => {
      const others = [listing("shell", bulky(2)), listing("time", bulky(1)), listing("big", bulky(30))];
      return servers(await catalogs([listing("files", bulky(fileTools)), ...others], { builtin })());
    };
    expect(await deferredWith(4)).toEqual(["time", "big"]);
    expect(await deferredWith(30)).toEqual(["files", "time", "big"]);
  });

  test("`true` and `false` are obeyed whatever the size", async () => {
    const catalog = await catalogs([listing("a", ["x"]), listing("b", bulky(40))], { defer: { a: true, b: false } })();
    expect(servers(catalog)).toEqual(["a"]);
  });

  test("more small tools than OpenAI takes are deferred too", async () => {
    const catalog = await catalogs([
      listing(
        "a",
        Array.from({ length: 130 }, (_, i) => `t${i}`),
      ),
    ])();
    expect(offered(catalog)).toEqual(["read_result", "find_tools", "use_tool"]);
  });

  test("definitions that eat the context get a warning that names the largest servers", async () => {
    const large = await catalogs([listing("a", bulky(300))], { defer: { a: false } })();
    expect(large.warnings).toEqual([expect.stringMatching(/about \d{6} tokens.*largest: a \d+.*defer: true/)]);
    const cramped = await catalogs([listing("a", bulky(10))], { model: { contextWindow: 4096 } })();
    expect(cramped.warnings).toEqual([expect.stringContaining("window is 4096")]);
  });
});
