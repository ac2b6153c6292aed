/**
 * Each job at a tenth of its size and in full: maitre's own CPU time and peak memory. It fails if either grows faster than the job,
 * or if a long session's `resume` or listing reaches its limit of memory.
 * Arguments name the jobs to do, such as `turns tools`; by default, all.
 */
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fakeAnthropic } from "../support/fake-anthropic.ts";
import { MODEL } from "./fake-run.ts";
import { JOBS } from "./load/jobs.ts";
import { runMetered } from "./load/metered.ts";

const FACTOR = 10;
/** A job that is linear, and nearly all of its process, measures a little to either side of the factor. */
const MOST = FACTOR * 1.2;

async function measure(perform, size) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "maitre-bench-")));
  const [workspace, state] = [join(home, "work"), join(home, "state")];
  const env = { PATH: process.env.PATH, HOME: home, MAITRE_TRUST: "1", MAITRE_STATE_DIR: state };
  const configure = (config) =>
    writeFileSync(join(workspace, "agent.yaml"), JSON.stringify({ model: MODEL, ...config }));
  const maitre = (...args) => runMetered(args, { cwd: workspace, env });

  /** A command whose model makes these calls, a list for each turn. */
  async function withModel(args, turns) {
    const replies = [...turns.map((calls) => ({ calls })), "Done."].values();
    const api = await fakeAnthropic(({ tools }) => (tools?.length ? replies.next().value : "A summary."), {
      retain: false,
    });
    const used = await runMetered(args, { cwd: workspace, env: { ...env, ...api.env } }).finally(api.close);
    assert.deepEqual(api.refused, []);
    return used;
  }

  /** The same, for a run whose calls must all succeed. */
  async function agent(args, turns) {
    const used = await withModel([...args, "--output-format", "stream-json"], turns);
    const events = used.stdout.trim().split("\n");
    const results = events.map((line) => JSON.parse(line)).filter(({ type }) => type === "call_result");
    const failed = results.filter(({ isError }) => isError);
    assert.deepEqual(failed, []);
    assert.equal(results.length, turns.flat().length);
    return used;
  }

  try {
    mkdirSync(workspace);
    return await perform(size, { configure, withModel, agent, maitre, workspace, state });
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

function compare(small, large, digits) {
  const grown = large / small;
  if (grown > MOST) process.exitCode = 1;
  return `${small.toFixed(digits)} | ${large.toFixed(digits)} | ${grown.toFixed(1)}${grown > MOST ? " TOO FAST" : ""}`;
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(JOBS);
for (const name of chosen) assert.ok(name in JOBS, `There is no job "${name}". Choose from: ${Object.keys(JOBS)}.`);

const notes = [];
console.log("| Job | Command | CPU s, a tenth | in full | × | Peak MB, a tenth | in full | × |");
console.log(`|${" --- |".repeat(8)}`);
for (const name of chosen) {
  const { size, perform } = JOBS[name];
  const [tenth, full] = [await measure(perform, size / FACTOR), await measure(perform, size)];
  for (const command of Object.keys(full)) {
    const [small, large] = [tenth[command], full[command]];
    if (large.megabytes >= (large.limitMegabytes ?? Infinity)) {
      notes.push(`${name}: ${command} took ${large.limitMegabytes} MB or more.`);
      process.exitCode = 1;
    }
    const figures = [compare(small.seconds, large.seconds, 2), compare(small.megabytes, large.megabytes, 0)];
    console.log(`| ${size.toLocaleString("en")} ${name} | \`${command}\` | ${figures.join(" | ")} |`);
    if (large.note) notes.push(`${name}: ${large.note}`);
  }
}
for (const note of notes) console.log(note);
