import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROMPT, startModel, WHOLE_ANSWER } from "./model.ts";
import { expectNoProcesses, startSitting } from "./sitting.ts";

const MAX_SITTINGS = 30;
const EXIT_CODES = { completed: 0, error: 1, server_failed: 3, waiting: 5 };
const SIGNAL_CODES = { SIGINT: 130, SIGTERM: 143 };

/** Takes a plan to its end, with `resume` or `approve` after each stop. It gives what happened, for the tally. */
export async function runPlan(plan, folder, home) {
  const signals = [...plan.signals];
  const sittings = [];
  let current;
  // A signal whose moment has not come by the last reply is sent then, so that none is wasted.
  const api = await startModel(plan, () => current.signalNow());
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    MAITRE_TRUST: "1",
    MAITRE_STATE_DIR: join(folder, "state"),
    ...api.env,
  };
  mkdirSync(folder);
  writeFileSync(join(folder, "agent.yaml"), JSON.stringify(configOf(plan)));
  try {
    while (sittings.at(-1)?.code !== 0) {
      assert.ok(sittings.length < MAX_SITTINGS, "It never completes.");
      const args = nextCommand(logsIn(folder)[0], sittings.at(-1));
      current = startSitting([...args, "--on-ask", plan.approval], { cwd: folder, env }, signals.shift());
      sittings.push(await current.done);
      assert.deepEqual(api.refused, [], "It sent an invalid request.");
      checkEnding(plan, sittings.at(-1));
    }
  } finally {
    await api.close();
  }
  const logs = logsIn(folder);
  checkCalls(plan, logs, linesOf(join(folder, "writes")));
  await expectNoProcesses(
    folder,
    sittings.flatMap(({ children }) => children),
  );
  return { sittings, logs, requests: api.count };
}

/** Short time-outs are set only where something hangs. One that a slow machine meets by chance is one more fault. */
function configOf(plan) {
  const has = (fault) => JSON.stringify(plan).includes(`"${fault}"`);
  const name = plan.provider === "anthropic" ? "claude-sonnet-5-6" : "openai/gpt-5";
  const app = { command: process.execPath, args: [join(import.meta.dirname, "server.mjs")] };
  return {
    model: { name, ...(has("stall") && { timeout: "1s" }) },
    servers: { app: { ...app, default: "allow", ask: ["send"], ...(has("hang") && { callTimeout: "500ms" }) } },
    codeMode: has("script"),
    ...(has("subagent") && { agents: { helper: { description: "Helps." } } }),
    ...(plan.compacts && { context: { compactAt: 6000, resultTokens: 1000 } }),
  };
}

/** Until the prompt is stored there is nothing to carry on, and it is given again. */
function nextCommand(log, last) {
  if (!log) return ["run", PROMPT];
  if (!log.some(({ source }) => source === "user")) return ["resume", log[0].id, PROMPT];
  return last.code === EXIT_CODES.waiting ? ["approve", log[0].id] : ["resume", log[0].id];
}

function checkEnding(plan, { code, killedBy, sent, result, stderr }) {
  const told = `It ended with ${code ?? killedBy} after ${sent ?? "no signal"}: ${JSON.stringify(result)}\n${stderr}`;
  assert.doesNotMatch(stderr, /^\s+at .*:\d+|Warning: .*(leak|listeners)/m, told);
  if (killedBy) return assert.equal(killedBy, sent, told);
  assert.equal(result?.type, "result", told);
  if (code === SIGNAL_CODES[sent]) return;
  assert.equal(code, EXIT_CODES[result.stop], told);
  if (code === 0) assert.match(result.text, WHOLE_ANSWER, told);
  if (result.stop === "error") assert.match(JSON.stringify(plan.modelFaults), /401|not JSON/, told);
  if (result.stop === "server_failed") assert.match(JSON.stringify(plan.turns), /crash|tear/, told);
}

function checkCalls(plan, logs, writes) {
  assert.deepEqual(writes, [...new Set(writes)], "A write ran twice.");
  const asked = logs[0].flatMap(({ blocks = [] }) => blocks.filter(({ type }) => type === "call"));
  assert.equal(asked.length, plan.turns.flat().length, "It completed with turns missing or repeated.");
  const finished = logs.flat().filter(({ type }) => type === "finished");
  for (const { id } of asked) assert.equal(finished.filter(({ call }) => call === id).length, 1, `Results of ${id}`);

  const results = finished.filter(({ tool }) => /^app__(write|send)$/.test(tool));
  for (const { tool, status, arguments: args } of results) {
    if (status === "ok") assert.ok(writes.includes(args.id), `${args.id} is logged as done, and did not run.`);
    if (tool === "app__send" && plan.approval === "deny")
      assert.ok(!writes.includes(args.id), `${args.id} ran unasked.`);
  }
  const logged = new Set(results.map((result) => result.arguments.id));
  for (const id of writes) assert.ok(logged.has(id), `${id} ran, and has no result in the log.`);
}

/** Whole lines only: a kill may tear the last. */
function linesOf(file) {
  return existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
}

/** The entries of each session. A subagent's id extends its parent's, so the main one is first. */
function logsIn(folder) {
  const root = join(folder, "state/sessions");
  const ids = existsSync(root) ? readdirSync(root).sort() : [];
  const logs = ids.map((id) => linesOf(join(root, id, "log.jsonl")).map((line) => JSON.parse(line)));
  return logs.filter((log) => log.length > 0);
}
