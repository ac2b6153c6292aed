/**
 * How often the search of `find_tools` has a right tool among its first five, by words alone and with `search: { model: local }`:
 * on MetaTool's 199 tools and a sample of its queries, and on the recorded catalogs of real servers. Then how long a search
 * of 5,000 tools takes. With `time`, it measures only that.
 *
 *     npm run bench:search DATA [time]
 */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import { configFromObject } from "../../config/load.ts";
import { createSearch } from "../../host/adapters/tools/search/index.ts";
import { openHost } from "../../host/runtime/host.ts";
import { downloadEnv } from "../adapters/models/embeddings/downloads.ts";
import { catalogs, listing } from "../adapters/tools/fixtures.ts";
import { recordedCatalogs } from "../adapters/tools/listed.ts";
import { CACHE } from "../support/outside.ts";
import { dataFolder, judge } from "./fake-run.ts";

const MANY_TOOLS = 5000;
/** The model gets the threads that a user's would. */
const { MAITRE_LOCAL_THREADS } = process.env;
const env = { ...downloadEnv(join(CACHE, "search")), HOME: join(CACHE, "search"), MAITRE_LOCAL_THREADS };

/** The search of these servers' tools, once it has indexed them. */
async function openSearch(servers, ranker?) {
  const { tools } = await catalogs(servers.map(({ name, tools }) => listing(name, tools)))();
  const search = createSearch([...tools.values()], ranker);
  const find = (query) => search(query, { signal: new AbortController().signal, patient: true });
  await find("get ready");
  return find;
}

/** Prints and gives the percentage of queries with a right tool in the top five. */
async function printShares(title, find, queries) {
  const ranks = [];
  for (const { query, expected } of queries) {
    const { matches } = await find(query);
    ranks.push(matches.findIndex(({ origin }) => expected.includes(`${origin.server}__${origin.name}`)));
  }
  const share = (top) => (100 * ranks.filter((rank) => rank >= 0 && rank < top).length) / ranks.length;
  console.log(`${title}, ${ranks.length} queries: first ${share(1).toFixed(1)}%, top five ${share(5).toFixed(1)}%`);
  return share(5);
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
const meta = [{ name: "m", ...JSON.parse(readFileSync(join(data, "metatool/tools.json"), "utf8")) }];
const sample = readFileSync(join(data, "metatool/queries.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .map(({ query, expected }) => ({ query, expected: expected.map((name) => `m__${name}`) }));

const host = openHost(await configFromObject({ search: { model: "local" } }, { workspace: data, env }));
host.listen(({ type, message }) => type === "warning" && judge(message, "no warning", false));

async function measureShares(way, ranker, target) {
  const find = await openSearch(real, ranker);
  for (const name of Object.keys(sets))
    await printShares(
      `${way}, ${name}`,
      find,
      own.filter(({ set }) => set === name),
    );
  const topFive = await printShares(`${way}, MetaTool`, await openSearch(meta, ranker), sample);
  judge(`${way}, MetaTool in the top five: ${topFive.toFixed(2)}%`, `at least ${target}%`, topFive >= target);
}

/** The tools are copies of both sets, under numbered servers. */
async function measureTimes(ranker) {
  const many = [];
  for (let left = MANY_TOOLS; left > 0; left -= many.at(-1).tools.length) {
    const { name, tools } = [...real, ...meta][many.length % (real.length + 1)];
    many.push({ name: `${name}-${many.length}`, tools: tools.slice(0, left) });
  }
  // A copy is embedded without its server's number, which saves minutes of indexing. Each is still compared with the query.
  let texts: Map<string, string> | undefined;
  const find = await openSearch(many, (job, context) => {
    texts ??= new Map([...job.texts].map(([name, text]) => [name, text.replace(/ \d+/, "")]));
    return ranker({ ...job, texts }, context);
  });
  const slower = Math.max(
    await printTimes("Short queries", find, own),
    await printTimes("MetaTool's queries", find, sample.slice(0, 100)),
  );
  judge(`The slower median: ${slower.toFixed(0)} ms`, "under 50 ms", slower < 50);
}

if (process.argv[3] !== "time") {
  await measureShares("By words", undefined, 62);
  await measureShares("With the model", host.ranker(), 80);
}
await measureTimes(host.ranker());
await host.close();
