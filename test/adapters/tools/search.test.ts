import fc from "fast-check";
import { expect, test } from "vitest";
import { createSearch } from "../../../host/adapters/tools/search/index.ts";
import { textTokens } from "../../../host/core/tokens.ts";
import { resolveCall } from "../../../host/gate/resolve.ts";
import { call, catalogs, listing } from "./fixtures.ts";

const DESCRIPTIONS = {
  createPullRequest: "Opens one on GitHub.",
  list_issues: "Lists the issues of a repository.",
  getHTTPStatus: "Checks a site.",
  outlook: "Gives the weather for a city.",
  tianqi: "查询城市的天气预报",
  youjian: "发送电子邮件给联系人",
  honyaku: "テキストを翻訳します",
  iljeong: "캘린더에 일정을 추가합니다",
  schet: "Создаёт счета для клиентов",
  rechnung: "Erstellt Rechnungen für Kunden",
  meteo: "Prévisions météo",
  plae: "แปลภาษาไทยเป็นอังกฤษ",
};
const TOOLS = Object.entries(DESCRIPTIONS).map(([name, description]) => ({ name, description }));
const { tools } = await catalogs([listing("s", TOOLS)])();
const searchIn = (some) => async (query) => (await createSearch(some)(query, {})).matches;
const search = searchIn([...tools.values()]);

test.each([
  ["pull requests", "createPullRequest"],
  ["github", "createPullRequest"],
  ["listing an issue", "list_issues"],
  ["repos", "list_issues"],
  ["repostory", "list_issues"],
  ["Kundenrechnung", "rechnung"],
  ["ticket", "list_issues"],
  ["Do I need an umbrella?", "outlook"],
  ["http status", "getHTTPStatus"],
  ["明天北京天气怎么样", "tianqi"],
  ["发邮件", "youjian"],
  ["翻訳したい", "honyaku"],
  ["일정 추가", "iljeong"],
  ["СЧЕТ", "schet"],
  ["Rechnung erstellen", "rechnung"],
  ["previsions", "meteo"],
  ["แปลภาษา", "plae"],
])("%s finds %s first", async (query, name) => {
  expect((await search(query))[0].name).toBe(`s__${name}`);
});

test("names give just those tools, and the host's own are not searched", async () => {
  expect((await search("s__meteo, s__list_issues")).map((tool) => tool.name)).toEqual(["s__meteo", "s__list_issues"]);
  expect((await search("read_result")).map((tool) => tool.name)).not.toContain("read_result");
});

test("searches over the same listing each keep to their own tools", async () => {
  const fewer = searchIn([...tools.values()].filter((tool) => tool.name !== "s__meteo"));
  expect(await fewer("météo")).toEqual([]);
  expect(await search("météo")).toHaveLength(1);
});

test("any query gives at most ten distinct tools", async () => {
  const check = (query) => search(query).then((found) => new Set(found).size === found.length && found.length <= 10);
  await fc.assert(fc.asyncProperty(fc.string({ unit: "binary" }), check), {
    seed: 4,
    examples: [[""], ["__proto__ constructor"]],
  });
});

async function finder(listings, options = {}) {
  const catalog = await catalogs(listings, { defer: { s: true }, ...options })();
  return {
    catalog,
    find: async (query, context?) => (await call(catalog.tools.get("find_tools"), { query }, context)).text,
  };
}

test("find_tools gives schemas, points to tools that are offered, and never finds a denied one", async () => {
  const { find } = await finder([listing("s", ["read_note", "delete_note"]), listing("near", ["note"])], {
    toolVerdict: (tool) => (tool.name === "s__delete_note" ? "deny" : "allow"),
  });
  const lines = (await find("read or delete a note")).split("\n");
  expect(JSON.parse(lines[0])).toMatchObject({ name: "s__read_note", inputSchema: { type: "object" } });
  expect(lines.slice(1)).toEqual(["near__note: already among your tools; call it directly."]);
  expect(await find("s__delete_note")).not.toContain("delete_note");
  expect(await find("zebra")).toMatch(/^No tool matches.*: s\.$/);
});

test("matches that would overflow a result are only named", async () => {
  const many = Array.from({ length: 12 }, (_, i) => ({ name: `t${i}`, description: "note ".repeat(400) }));
  const { find } = await finder([listing("s", many)]);
  const text = await find("note", { resultTokens: 2000 });
  expect(text.split("\n").map((line) => line.startsWith("{"))).toEqual([true, true, ...Array(8).fill(false)]);
  expect(textTokens(text)).toBeLessThan(2000);
});

test("a deferred server's long instructions come with its first found tools, in each session", async () => {
  const long = "Always sign your notes. ".repeat(20);
  const { catalog, find } = await finder([listing("s", ["note"], long)]);
  expect(catalog.instructions.join()).not.toContain("sign");
  expect(await find("note", { id: "c1" })).toContain(long);
  expect(await find("note", { id: "c2" })).toMatch(/\n\nThe instructions of s are in result c1\.$/);
  expect(await find("note", { id: "c3", session: "other" })).toContain(long);
  expect((await finder([listing("s", ["note"], "Sign\nthem.")])).catalog.instructions[0]).toContain("note. Sign them.");
});

test("use_tool forwards arguments given as an object, as JSON text or not at all", async () => {
  const { forward } = (await finder([listing("s", ["note"])])).catalog.tools.get("use_tool");
  for (const given of [{ a: 1 }, '{"a":1}']) {
    expect(forward({ name: "s__note", arguments: given })).toEqual({ name: "s__note", arguments: { a: 1 } });
  }
  expect(forward({ name: "s__note" }).arguments).toEqual({});
});

test.each([
  [{ name: "s__note", arguments: '{"a":' }, "not a JSON object"],
  [{ name: "s__note", arguments: "[1]" }, "not a JSON object"],
  [{ name: "s__note", args: { a: 1 } }, 'not "args"'],
  [{ name: "use_tool" }, "another tool"],
])("use_tool does not forward %j, and says why", async (args, reason) => {
  const tool = (await finder([listing("s", ["note"])])).catalog.tools.get("use_tool");
  expect(tool.forward(args)).toBeUndefined();
  expect(await call(tool, args)).toMatchObject({ isError: true, text: expect.stringContaining(reason) });
});

test("every name that the prompt lists finds its tool first, and calls it", async () => {
  const many = Array.from({ length: 40 }, (_, at) => `tool_number_${at}`);
  const listings = [
    listing("git", ["git_log", "git_log_all", "log", "show me", "status", ...many]),
    listing("ci", ["status"]),
  ];
  const catalog = await catalogs(listings, { defer: { git: true } })();
  const names = /- git \(45\): (.*), …$/.exec(catalog.instructions[0])[1].split(", ");
  expect(names.slice(0, 5)).toEqual(["git_log", "git_log_all", "log", "git__show_me", "git__status"]);
  const find = async (query) => (await call(catalog.tools.get("find_tools"), { query })).text.split("\n");
  for (const name of names) {
    const full = name.startsWith("git__") ? name : `git__${name}`;
    expect(JSON.parse((await find(name))[0]).name).toBe(full);
    expect(resolveCall({ catalog }, "c", "use_tool", { name }).name).toBe(full);
  }
  expect(await find("git_log")).toHaveLength(1);
});
