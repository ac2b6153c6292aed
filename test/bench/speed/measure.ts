import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startModel } from "./model.ts";

const SERVER = join(import.meta.dirname, "server.mjs");

/** A host's first run in a fresh HOME, where nothing is cached, or with `second` the run after that one. */
export async function measure(host, node, job) {
  const folder = mkdtempSync(join(tmpdir(), "maitre-bench-"));
  try {
    if (job.second) await measureIn(folder, host, node, job);
    return await measureIn(folder, host, node, job);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** One run: ms to its first request, the mean ms between turns, and its peak MB. */
async function measureIn(folder, host, node, { count = 1, startMs = 0, calls = 0 }) {
  const model = await startModel(calls);
  const entry = { command: node, args: [SERVER, String(startMs)] };
  const servers = Object.fromEntries(Array.from({ length: count }, (_, index) => [`s${index}`, entry]));
  const { command, env, type } = host({ folder, url: model.url, servers });

  const began = performance.now();
  const child = spawn(command[0], command.slice(1), {
    cwd: folder,
    env: { PATH: "/usr/bin:/bin", HOME: folder, ...env },
    stdio: [type ? "pipe" : "ignore", "pipe", "pipe"],
  });
  const exited = once(child, "exit");
  let output = "";
  child.stderr.on("data", (text) => (output += text));
  child.stdout.on("data", (text) => type && String(text).endsWith("> ") && child.stdin.write(`${type}\n`));
  child.stdin?.on("error", () => {});
  try {
    const seen = await Promise.race([model.last, exited.then(() => Promise.reject(new Error(output)))]);
    const megabytes = peakOf(child.pid);
    seen.finish();
    if (type) child.kill("SIGKILL");
    await exited;
    if (seen.tools !== count || seen.waits.length < calls * 0.85) {
      throw new Error(`${command[0]} offered ${seen.tools} tools, and sent ${seen.waits.length} results.\n${output}`);
    }
    return { first: seen.first - began, turn: seen.waits.reduce((a, b) => a + b, 0) / seen.waits.length, megabytes };
  } finally {
    child.kill("SIGKILL");
    model.close();
  }
}

/** The peak resident memory of a process and of its children but for the servers. */
function peakOf(pid) {
  if (readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(SERVER)) return 0;
  const own = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );
  return children.reduce((sum, child) => sum + peakOf(child), own);
}
