/**
 * How often `find_tools` has a right tool among its first five, by words alone and with `search: { model: local }`: on
 * MetaTool's 199 tools and a sample of its queries, and on the recorded catalogs of real servers. Each query is a call in
 * a run of the built CLI. Then how long a search of 5,000 tools takes.
 *
 *     npm run bench:search DATA
 */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import { configFromObject } from "../../config/load.ts";
import { createSearch } from "../../host/adapters/tools/search/index.ts";
import { openHost } from "../../host/runtime/host.ts";
import { downloadEnv } from "../adapters/models/embeddings/downloads.ts";
import { catalogs, listing } from "../adapters/tools/fixtures.ts";
import { listedServer, recordedCatalogs } from "../adapters/tools/listed.ts";
import { CACHE } from "../support/outside.ts";
import { dataFolder, judge, runAgainstFake } from "./fake-run.ts";

const QUERIES_PER_RUN = 250;
const MANY_TOOLS = 5000;
const BY_MEANING = { search: { model: "local" } };
const env = { ...downloadEnv(join(CACHE, "search")), HOME: join(CACHE, "search") };

/** The catalog replaces what a provider would refuse in a name. */
const plain = (name) => name.replace(/[^\w-]+/g, "_");

/** Gives the place of each query's first right tool. `servers` have names and files. */
async function findRanks(servers, queries, settings) {
  const entries = servers.map(({ name, file }) => [name, listedServer(file, { defer: true })]);
  const files = { "agent.yaml": { ...settings, servers: Object.fromEntries(entries) } };
  const ranks = [];
  for (let start = 0; start < queries.length; start += QUERIES_PER_RUN) {
    const batch = queries.slice(start, start + QUERIES_PER_RUN);
    const calls = batch.map(({ query }) => ({ name: "find_tools", input: { query } }));
    const { api, events } = await runAgainstFake(files, "Search.", [{ calls }, "Done."], env);
    const warning = events.find(({ type, message }) => type === "warning" && message.includes("search.model"));
    if (warning) throw new Error(warning.message);
    const results = api.requests[1].messages.at(-1).content;
    for (const [index, { expected }] of batch.entries()) {
      const found = results[index].content[0].text.matchAll(/^(?:{"name":")?([\w-]+__[\w-]+)[":]/gm);
      ranks.push([...found].findIndex(([, name]) => expected.map(plain).includes(name)));
    }
  }
  return ranks;
}

/** Prints and gives the percentage with a right tool in the top five. */
function printShares(title, ranks) {
  const share = (top) => (100 * ranks.filter((rank) => rank >= 0 && rank < top).length) / ranks.length;
  console.log(`${title}, ${ranks.length} queries: first ${share(1).toFixed(1)}%, top five ${share(5).toFixed(1)}%`);
  return share(5);
}

/** Gives `work` the search of a host in this process, once it has indexed the servers' tools. */
async function withIndex(servers, work) {
  const host = openHost(await configFromObject(BY_MEANING, { env }));
  host.listen(({ type, message }) => type === "warning" && judge(message, "no warning", false));
  const { tools } = await catalogs(servers.map(({ name, tools }) => listing(name, tools)))();
  const search = createSearch([...tools.values()], host.ranker());
  const find = (query) => search(query, { id: "", signal: new AbortController().signal, patient: true });
  await find("get ready");
  await work?.(find);
  await host.close();
}

/** Prints and gives the median time of a search, in milliseconds. */
async function printTimes(title, find, queries) {
  const times = [];
  for (const { query } of queries) {
    const began = performance.now();
    await find(query);
    times.push(performance.now() - began);
  }
  const at = (share) => times.sort((a, b) => a - b)[Math.floor(share * times.length)];
  console.log(
    `${title}, ${MANY_TOOLS} tools: median ${at(0.5).toFixed(0)} ms, 95th percentile ${at(0.95).toFixed(0)} ms`,
  );
  return at(0.5);
}

const data = resolve(dataFolder());
const real = recordedCatalogs(data);
const sets = parse(readFileSync(join(import.meta.dirname, "search-queries.yaml"), "utf8"));
const own = Object.entries(sets).flatMap(([set, queries]) =>
  Object.entries(queries).map(([query, expected]) => ({ set, query, expected })),
);
const metaFile = join(data, "metatool/tools.json");
const meta = [{ name: "m", file: metaFile, ...JSON.parse(readFileSync(metaFile, "utf8")) }];
const sample = readFileSync(join(data, "metatool/queries.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .map(({ query, expected }) => ({ query, expected: expected.map((name) => `m__${name}`) }));

await withIndex([...real, ...meta]);
for (const [way, settings, target] of [
  ["By words", {}, 62],
  ["With the model", BY_MEANING, 80],
]) {
  const ranks = await findRanks(real, own, settings);
  for (const name of Object.keys(sets)) {
    printShares(
      `${way}, real servers, ${name}`,
      ranks.filter((_, at) => own[at].set === name),
    );
  }
  const topFive = printShares(`${way}, MetaTool`, await findRanks(meta, sample, settings));
  judge(`${way}, MetaTool in the top five: ${topFive.toFixed(2)}%`, `at least ${target}%`, topFive >= target);
}

// Copies of both sets of tools, under numbered servers.
const many = [];
for (let left = MANY_TOOLS; left > 0; left -= many.at(-1).tools.length) {
  const { name, tools } = [...real, ...meta][many.length % (real.length + 1)];
  many.push({ name: `${name}${many.length}`, tools: tools.slice(0, left) });
}
await withIndex(many, async (find) => {
  const medians = [
    await printTimes("Short queries", find, own),
    await printTimes("MetaTool's queries", find, sample.slice(0, 200)),
  ];
  judge(`The slower median: ${Math.max(...medians).toFixed(0)} ms`, "under 50 ms", Math.max(...medians) < 50);
});
