import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFailed, vi } from "vitest";
import { clientOf, TOKENS } from "../drivers/serve/http/support.ts";
import { calls, strictModel, textIn } from "../support/agent.ts";
import { jsonLines, project, tempFolder } from "../support/project.ts";
import { sql } from "./services.ts";

/** Workers start slowly on a busy machine, and asking a server is not free, so this is patient and asks seldom. */
export const until = (condition) => vi.waitUntil(condition, { timeout: 500_000, interval: 100 });

export const taskOf = (request) => /PROMPT (\d+)/.exec(textIn(request.messages[0]))[1];

/** Two writes and an answer. It follows from the conversation alone, so any worker can carry it on. */
export function threeTurns(request) {
  const turn = (request.messages.length + 1) / 2;
  return turn > 2 ? `ANSWER ${taskOf(request)}` : calls(["ledger__add", { line: `${taskOf(request)}/${turn}` }]);
}

const linesIn = (file) => (existsSync(file) ? jsonLines(readFileSync(file, "utf8").replace(/[^\n]*$/, "")) : []);

/** A database, a queue and a fake model. The batch has no key, and each worker has a workspace of its own. */
export async function cluster({ postgres, temporal }, count, { model = threeTurns, rules = { allow: ["add"] } } = {}) {
  const api = await strictModel(model, { retain: false });
  const state = await postgres.database();
  const ledger = join(tempFolder(), "ledger");
  const command = { command: process.execPath, args: [join(import.meta.dirname, "ledger-server.mjs"), ledger] };
  const config = { state, servers: { ledger: { ...command, ...rules } } };
  const queue = randomUUID();
  const where = ["--temporal", temporal.address, "--task-queue", queue];
  const tasks = Array.from({ length: count }, (_, id) => `${JSON.stringify({ id, prompt: `PROMPT ${id}` })}\n`);
  const desk = project({ "agent.yaml": { state }, "tasks.jsonl": tasks.join("") });

  async function worker(args = [], more = {}) {
    const machine = project({ "agent.yaml": { ...config, ...more } }, api.env);
    const started = machine.start(["worker", ...where, ...args]);
    onTestFailed(() => console.log(started.output.stderr.replace(/^.* completed\n/gm, "")));
    await until(() => started.output.stderr.includes("Taking tasks") || started.child.exitCode !== null);
    if (started.child.exitCode !== null) throw new Error(`Exit ${(await started.done).code}: ${started.output.stderr}`);
    return { ...machine, ...started };
  }

  let shared: ReturnType<typeof project> | undefined;

  /** A server of the service. All have one workspace. */
  async function server(args = [], more = {}, env = api.env) {
    shared ??= project();
    shared.write("agent.yaml", { ...config, users: TOKENS, ...more });
    const started = shared.start(["serve", "http", "--port", "0", ...args], { env });
    onTestFailed(() => console.log(started.output.stderr));
    await until(() => started.output.stdout.includes("\n") || started.child.exitCode !== null);
    const url = /http:\S+/.exec(started.output.stdout)?.[0];
    if (!url) throw new Error(`Exit ${(await started.done).code}: ${started.output.stderr}`);
    const run = (words, options?) => shared.run(words, { env: { ...env, ...options?.env } });
    return { ...shared, ...started, run, alice: clientOf(url), bob: clientOf(url, TOKENS.bob) };
  }

  return {
    server,
    where,
    api,
    state,
    desk,
    worker,
    batch: (...args) => desk.start(["batch", "tasks.jsonl", "-o", "out.jsonl", ...where, ...args]),
    async running() {
      const query = `ExecutionStatus='Running' AND TaskQueue='${queue}'`;
      return Number(/Total: (\d+)/.exec(await temporal.cli("workflow", "count", "-q", query))[1]);
    },
    results: () => linesIn(join(desk.dir, "out.jsonl")),
    writes: () => linesIn(ledger),
    async entries(session = "%") {
      const query = "SELECT session, entry FROM maitre_entries WHERE session LIKE $1 ORDER BY session, seq";
      return (await sql(state, query, [session])).map(({ session, entry }) => ({ session, ...JSON.parse(entry) }));
    },
  };
}
