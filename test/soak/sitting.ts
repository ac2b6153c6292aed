import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI } from "../support/project.ts";

/** A run takes about a second, so only one that hangs meets these. */
const HANG_MS = 120_000;
const CLEAN_UP_MS = 30_000;

/** Starts one process of the CLI, which gets the `signal` when it is due, or at `signalNow` if that is sooner. */
export function startSitting(args, { cwd, env }, signal?) {
  // The servers of a process that was killed may still be in their second of grace. `expectNoProcesses` waits for those.
  const earlier = processesIn(cwd);
  const child = spawn(process.execPath, [CLI, ...args, "--output-format", "stream-json"], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const seen = { lines: [], stderr: "", children: [], sent: undefined, hung: false };
  const signalNow = () => {
    if (signal && !seen.sent && child.kill(signal.name)) seen.sent = signal.name;
  };
  const signalIfDue = () => seen.lines.length === signal?.events && setTimeout(signalNow, signal.ms);
  signalIfDue();
  child.stderr.on("data", (text) => (seen.stderr += text));
  createInterface({ input: child.stdout }).on("line", (line) => {
    seen.lines.push(line);
    if (line.startsWith('{"type":"usage"')) seen.children = childrenOf(child.pid);
    signalIfDue();
  });
  const watchdog = setTimeout(() => (seen.hung = child.kill("SIGKILL")), HANG_MS);

  async function finish() {
    const [code, killedBy] = await once(child, "close");
    clearTimeout(watchdog);
    assert.ok(!seen.hung, `It hung. ${seen.lines.at(-1)}\n${seen.stderr}`);
    // Only a process that is killed outright may leave its servers to the watcher.
    const left = processesIn(cwd).filter((pid) => !earlier.includes(pid));
    if (!killedBy) assert.deepEqual(left, [], "It exited before its servers had.");
    const last = killedBy ? undefined : seen.lines.at(-1);
    return { ...seen, code, killedBy, result: last && JSON.parse(last) };
  }
  /** A first request may go out while the server starts, and a server that is killed then has rightly failed to start. */
  function killServer() {
    if (!seen.lines.some((line) => /^{"type":"server","name":"app".*"ready"/.test(line))) return false;
    const isServer = ({ pid }) => unlessGone(() => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("server.mjs"));
    const server = childrenOf(child.pid).find(isServer);
    return server && unlessGone(() => process.kill(Number(server.pid), "SIGKILL"));
  }
  return { signalNow, killServer, kill: () => child.kill("SIGKILL"), done: finish() };
}

/** Waits until nothing works in the folder, and none of these children (which include the watcher) runs. */
export async function expectNoProcesses(folder, children) {
  const left = () => [...processesIn(folder), ...children.filter(({ pid, start }) => startOf(pid) === start)];
  for (const deadline = Date.now() + CLEAN_UP_MS; left().length > 0 && Date.now() < deadline; ) await sleep(200);
  assert.deepEqual(left(), [], "Processes were left behind.");
}

/** A process may end between any two looks at it. */
function unlessGone(look) {
  try {
    return look();
  } catch {
    return undefined;
  }
}

function processesIn(folder) {
  return readdirSync("/proc").filter(
    (pid) => /^\d+$/.test(pid) && unlessGone(() => readlinkSync(`/proc/${pid}/cwd`)) === folder,
  );
}

function childrenOf(parent) {
  const pids = unlessGone(() => readFileSync(`/proc/${parent}/task/${parent}/children`, "utf8").match(/\d+/g)) ?? [];
  return pids.map((pid) => ({ pid, start: startOf(pid) })).filter(({ start }) => start);
}

function startOf(pid) {
  const fields = unlessGone(() => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" "));
  return fields?.[0] === "Z" ? undefined : fields?.[19];
}
