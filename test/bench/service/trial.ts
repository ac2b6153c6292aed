import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ASYNC, clientOf, TOKENS } from "../../drivers/serve/http/support.ts";
import { jsonLines, ROOT, until } from "../../support/project.ts";
import { CLI, MODEL } from "../fake-run.ts";
import { followFitfully } from "./follow.ts";
import { NOTES, startModel } from "./model.ts";

/** A session that is lost would otherwise be waited for without end. */
const MOST_MS = 300_000;

function startServer(options) {
  const args = [CLI, "serve", "http", "--port", "0"];
  const child = spawn(process.execPath, args, { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const server = {
    child,
    async listening() {
      const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
      const url = /http:\S+/.exec((await lines.next()).value)?.[0];
      server.client = clientOf(url ?? assert.fail("The service did not start."));
    },
    /** Notes its peak memory, which is without that of the programs that it has started. */
    end(signal) {
      if (child.killed || child.exitCode !== null || child.signalCode) return exited;
      server.megabytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1] / 1024;
      child.kill(signal);
      return exited;
    },
  };
  return server;
}

/** Runs `count` sessions at once. Given a database as `state`, two servers share them, and the first is killed. */
export async function runTrial(count, seed, state?) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "maitre-bench-")));
  const [cwd, ledger] = [join(home, "work"), join(home, "ledger")];
  const adder = { command: process.execPath, args: [join(ROOT, "test/cluster/ledger-server.mjs"), ledger] };
  const tools = { files: { builtin: "filesystem" }, ledger: { ...adder, shared: true, allow: ["add"] } };
  mkdirSync(cwd);
  writeFileSync(join(cwd, "agent.yaml"), JSON.stringify({ model: MODEL, state, users: TOKENS, servers: tools }));
  writeFileSync(join(cwd, "notes.txt"), NOTES);
  writeFileSync(ledger, "");
  const writes = () => jsonLines(readFileSync(ledger, "utf8").replace(/[^\n]*$/, "")).map(({ line }) => line);
  const api = await startModel(count);
  const env = { PATH: process.env.PATH, HOME: home, MAITRE_TRUST: "1", ...api.env };
  const servers = Array.from({ length: state ? 2 : 1 }, () => startServer({ cwd, env }));
  const serverOf = (task) => servers[task % servers.length];

  async function runSession(task) {
    const { session, error } = await serverOf(task).client.json("/v1/runs", { prompt: `TASK ${task}` }, ASYNC);
    assert.ifError(error);
    return { task, session, ...(await followFitfully(session, servers, seed * count + task)) };
  }

  /** Half way through the second writes, while one of its own has been done and has not returned. */
  async function killFirst() {
    await until(() => writes().length >= count * 1.5);
    const seen = writes().length;
    await until(() => writes().some((line, at) => at >= seen && serverOf(parseInt(line, 10)) === servers[0]));
    await servers[0].end("SIGKILL");
  }

  async function run() {
    await Promise.all(servers.map((server) => server.listening()));
    const running = Promise.all(Array.from({ length: count }, (_, task) => runSession(task)));
    const [sessions] = await Promise.all([running, state && killFirst()]);
    for (const each of sessions) each.stored = await servers.at(-1).client.json(`/v1/sessions/${each.session}`);
    assert.deepEqual(api.refused, []);
    return { sessions, servers, writes: writes() };
  }

  const late = once(AbortSignal.timeout(MOST_MS), "abort").then(() => assert.fail("Some sessions did not end."));
  try {
    return await Promise.race([run(), late]);
  } finally {
    await Promise.all(servers.map((server) => server.end("SIGTERM")));
    await api.close();
    rmSync(home, { recursive: true, force: true });
  }
}
