/** Sessions whose logs are far larger than memory may be. */
import assert from "node:assert/strict";
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { imagePart, noisePng } from "../../support/images.ts";

const FILES = { files: { builtin: "filesystem" } };
const read = (path) => [{ name: "files__read_file", input: { path } }];

async function reopen({ agent, maitre }, work = []) {
  return {
    resume: { ...(await agent(["resume", "last", "Once more."], work)), limitMegabytes: 200 },
    sessions: { ...(await maitre("sessions")), limitMegabytes: 200 },
    "sessions show": await maitre("sessions", "show", "last"),
    report: { ...(await maitre("report", "last", "-o", "report.html")), limitMegabytes: 600 },
    "sessions fork": await maitre("sessions", "fork", "last"),
  };
}

/** A real run, which reads an image of 1 MB in each turn. */
export async function screenshots(count, bench) {
  const { configure, agent, workspace } = bench;
  configure({ servers: FILES, limits: { turns: count + 1, cost: 10_000 } });
  const names = Array.from({ length: count }, (_, at) => `${at}.png`);
  for (const [at, name] of names.entries()) writeFileSync(join(workspace, name), noisePng(640, 520, at));
  return { run: await agent(["run", "Go."], names.map(read)), ...(await reopen(bench)) };
}

/** A log of version 1, with an image of 3 KB a row in each result. 700 of 800 rows make it over 2 GiB. */
export async function inlineScreenshots(count, bench, rows = 333) {
  const image = imagePart(noisePng(1000, rows));
  await growLog(bench, { count, content: [image], compactEvery: 9, bytes: count * rows * 4000 });
  return reopen(bench);
}

/** Results of 24 KB, the most that a model is shown by default. 90,000 make the log over 2 GiB. */
export async function textResults(count, bench) {
  const text = "A line of a long listing, with nothing in it.\n".repeat(520);
  await growLog(bench, { count, content: [{ type: "text", text }], compactEvery: 18, bytes: count * 24e3 });
  return reopen(bench, [[{ name: "read_result", input: { id: "toolu_7" } }]]);
}

/** Repeats the one round of a real run, with a summary wherever that run would have needed one. */
async function growLog({ configure, agent, workspace, state }, { count, content, compactEvery, bytes }) {
  configure({ servers: FILES });
  writeFileSync(join(workspace, "a.txt"), "A");
  await agent(["run", "Go."], [read("a.txt").map((call) => ({ ...call, id: "toolu_0" }))]);
  const file = join(state, "sessions", readdirSync(join(state, "sessions"))[0], "log.jsonl");
  const entries = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const round = entries.filter((entry) => JSON.stringify(entry).includes("toolu_0"));
  const [first, last] = [round[0].seq, round.at(-1).seq];
  let seq = 0;
  // As in a real run, each round follows the last. They end at the present.
  const roundMs = round.at(-1).at - round[0].at + 1000;
  let shift = -count * roundMs;
  const lineOf = (entry) => `${JSON.stringify({ ...entry, seq: seq++, at: entry.at + shift })}\n`;
  const write = (list) => appendFileSync(file, list.map(lineOf).join(""));
  writeFileSync(file, "");
  write([{ ...entries[0], version: 1 }, ...entries.slice(1, first)]);
  for (let at = 1; at <= count; at++) {
    shift += roundMs;
    const renamed = JSON.parse(JSON.stringify(round).replaceAll("toolu_0", `toolu_${at}`));
    write(renamed.map((entry) => (entry.type === "finished" ? { ...entry, content } : entry)));
    const summary = {
      type: "compaction",
      at: round[0].at,
      upTo: seq,
      summary: "Reading.",
      before: 9000,
      after: 2000,
      ms: 1,
    };
    if (at % compactEvery === 0) write([summary]);
  }
  write(entries.slice(last + 1));
  assert.ok(statSync(file).size > bytes);
}
