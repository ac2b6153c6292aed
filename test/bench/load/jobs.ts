/** Each job has its full size, and a function that does it at any size and gives what each of its commands used. */
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inlineScreenshots, screenshots, textResults } from "./long-sessions.ts";
import { customers } from "./recording.ts";

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const call = (name, input) => ({ name, input });
const server = (tools) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, "server.mjs"), String(tools)],
  default: "allow",
  deny: ["tool_*7"],
});

async function turns(count, { configure, agent, maitre }) {
  configure({ servers: { app: server(5) }, limits: { turns: count + 1, cost: 10_000 } });
  const work = times(count, (at) => [call("app__tool_0", { id: `r${at}` })]);
  return {
    run: await agent(["run", "Go."], work),
    resume: await agent(["resume", "last", "Once more."], work.slice(0, 1)),
    report: await maitre("report", "last", "-o", "report.html"),
    "sessions show": await maitre("sessions", "show", "last"),
  };
}

async function servers(count, { configure, agent }) {
  configure({ servers: Object.fromEntries(times(count, (at) => [`s${at}`, server(20)])) });
  const work = times(count, (at) => call("use_tool", { name: `s${at}__tool_0`, arguments: { id: "a" } }));
  return { run: await agent(["run", "Go."], [work]) };
}

async function tools(count, { configure, agent, maitre }) {
  configure({ servers: { app: server(count) } });
  const work = times(10, (at) => [
    [call("find_tools", { query: `export the records of ledger${at * 10}` })],
    [call("use_tool", { name: `app__tool_${at * 10}`, arguments: { id: "a" } })],
  ]);
  return { run: await agent(["run", "Go."], work.flat()), tools: await maitre("tools"), lock: await maitre("lock") };
}

async function result(megabytes, { configure, agent }) {
  configure({ servers: { app: server(1) } });
  const bytes = megabytes * 1e6;
  const work = [
    [{ ...call("app__tool_0", { id: "a", bytes }), id: "toolu_big" }],
    [call("read_result", { id: "toolu_big", offset: bytes / 2 })],
    [call("read_result", { id: "toolu_big", pattern: `line ${bytes / 100 - 1000} ` })],
  ];
  return { run: await agent(["run", "Go."], work) };
}

async function sessions(count, { configure, agent, maitre, state }) {
  configure({ servers: { app: server(5) } });
  const work = times(5, (at) => [call("app__tool_0", { id: `r${at}` })]);
  await agent(["run", "Go."], work);
  const [first] = readdirSync(join(state, "sessions"));
  const log = readFileSync(join(state, "sessions", first, "log.jsonl"), "utf8");
  for (let at = 1; at < count; at++) {
    mkdirSync(join(state, "sessions", `copy${at}`));
    writeFileSync(join(state, "sessions", `copy${at}`, "log.jsonl"), log.replaceAll(first, `copy${at}`));
  }
  const listing = await maitre("sessions");
  assert.equal(listing.stdout.trim().split("\n").length, count);
  const used = {
    sessions: listing,
    run: await agent(["run", "Go."], work),
    resume: await agent(["resume", "last", "Once more."], []),
    "sessions prune": await maitre("sessions", "prune", "--older-than", "1ms"),
  };
  assert.deepEqual(readdirSync(join(state, "sessions")), []);
  return used;
}

async function files(count, { configure, agent, workspace }) {
  configure({ servers: { files: { builtin: "filesystem", default: "allow", deny: [{ "*": { path: "**/*.pem" } }] } } });
  for (let at = 0; at < count; at++) {
    const folder = join(workspace, "src", `part${Math.floor(at / 100)}`);
    if (at % 100 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file${at}.ts`), `export const value${at} = ${at};\n`);
  }
  const work = [
    [call("files__list_directory", { path: "src" })],
    [call("files__glob", { pattern: "*.ts" })],
    [call("files__grep", { pattern: "value9+ " })],
    [call("files__edit_file", { path: "src/part0/file0.ts", old_text: "= 0", new_text: "= 1" })],
  ];
  return { run: await agent(["run", "Go."], work) };
}

export const JOBS = {
  turns: { size: 2000, perform: turns },
  servers: { size: 50, perform: servers },
  tools: { size: 5000, perform: tools },
  megabytes: { size: 100, perform: result },
  screenshots: { size: 300, perform: screenshots },
  "inline-screenshots": { size: 300, perform: inlineScreenshots },
  "large-inline-screenshots": { size: 700, perform: (count, bench) => inlineScreenshots(count, bench, 800) },
  "text-results": { size: 90_000, perform: textResults },
  customers: { size: 3000, perform: customers },
  sessions: { size: 10_000, perform: sessions },
  files: { size: 100_000, perform: files },
};
