/**
 * How often `find_tools` has the right tool among its first five, on MetaTool's 199 tools and a sample of its queries.
 * Each query is a call in a run of the built CLI.
 *
 *     npx tsx test/bench/search.ts DATA
 */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { listedServer } from "../tools/listed.ts";
import { dataFolder, judge, runAgainstFake } from "./fake-run.ts";

const QUERIES_PER_RUN = 250;

const folder = resolve(dataFolder(), "metatool");
const lines = readFileSync(join(folder, "queries.jsonl"), "utf8").trim().split("\n");
const queries = lines.map((line) => JSON.parse(line));
const config = { servers: { m: listedServer(join(folder, "tools.json"), { defer: true }) } };
/** The catalog replaces what a provider would refuse in a name. */
const plain = (name) => name.replace(/[^\w-]+/g, "_");

const ranks = [];
for (let start = 0; start < queries.length; start += QUERIES_PER_RUN) {
  const batch = queries.slice(start, start + QUERIES_PER_RUN);
  const calls = batch.map(({ query }) => ({ name: "find_tools", input: { query } }));
  const { api } = await runAgainstFake({ "agent.yaml": config }, "Search.", [{ calls }, "Done."]);
  const results = api.requests[1].messages.at(-1).content;
  for (const [index, { expected }] of batch.entries()) {
    const found = [...results[index].content[0].text.matchAll(/^{"name":"m__([\w-]+)"/gm)].map(([, name]) => name);
    ranks.push(found.findIndex((name) => expected.map(plain).includes(name)));
  }
}

const share = (top) => (100 * ranks.filter((rank) => rank >= 0 && rank < top).length) / ranks.length;
console.log(`${ranks.length} queries. The right tool is first for ${share(1).toFixed(1)}%.`);
judge(`In the top five: ${share(5).toFixed(2)}%`, "above 62%", share(5) > 62);
