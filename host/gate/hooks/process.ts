import { randomUUID } from "node:crypto";
import { constants } from "node:os";
import type { Env, HookConfig } from "../../../config/types.ts";
import { startTimer, type Timer } from "../../base/timer.ts";
import type { Spawn } from "../../core/system.ts";

const MAX_STDOUT = 32 * 1024 * 1024;
const STDERR_EDGE = 32 * 1024;
/** How long the pipes may stay open after the exit, held by something that the hook left running. */
const DRAIN_MS = 500;

/**
 * Node gives a child sockets, which Linux cannot open as /dev/stdin, /dev/stdout or /dev/stderr. So each stream passes
 * through a real pipe. A pipeline hides its members' exit codes, so the command's own follows its output, after a mark.
 */
const WITH_PIPES = `command -p cat |
{ { /bin/sh -c "$1" 2>&1 >&3 3>&-; echo "$2 $?" >&3; } | command -p cat >&2; } 3>&1 | command -p cat; exit 125`;

interface Options {
  spawn: Spawn;
  cwd: string;
  env: Env;
  input: string;
  /** What to do about a command that takes too long. */
  advice: string;
  signal: AbortSignal;
}

interface Exit {
  /** The exit code, or the name of the signal that ended it. */
  code: number | string;
  stdout: string;
  stderr: string;
}

/** Runs a hook's command in the shell, and leaves nothing of it running. It rejects if the command does not finish. */
export async function runCommand(
  hook: Pick<HookConfig, "run" | "timeout">,
  { spawn, cwd, env, input, advice, signal }: Options,
): Promise<Exit> {
  if (signal.aborted) throw new Error("the run was interrupted");
  const mark = randomUUID();
  const status = new RegExp(`${mark} (\\d+)\n`);
  const { child, end } =
    process.platform === "win32"
      ? spawn(env.ComSpec ?? "cmd.exe", ["/d", "/s", "/c", hook.run], { cwd, env })
      : spawn("/bin/sh", ["-c", WITH_PIPES, "sh", hook.run, mark], { cwd, env });
  let timer: Timer | undefined;
  let interrupt = () => {};
  try {
    return await new Promise<Exit>((resolve, reject) => {
      const fail = (cause: string) => reject(new Error(cause));
      let stdout = "";
      let stderr = "";
      let recent = "";
      let code: Exit["code"] | undefined;
      function drain(): void {
        timer?.clear();
        timer = startTimer(DRAIN_MS, finish);
      }
      function finish(): void {
        if (code !== undefined) resolve({ code, stdout: stdout.replace(status, ""), stderr });
      }
      child.stdout.setEncoding("utf8").on("data", (text: string) => {
        if (stdout.length + text.length > MAX_STDOUT) fail("it printed more than 32 MB");
        else stdout += text;
        recent = recent.slice(-2 * mark.length) + text;
        const [, reported] = status.exec(recent) ?? [];
        if (!reported) return;
        recent = "";
        code = nameExit(Number(reported));
        drain();
      });
      child.stderr.setEncoding("utf8").on("data", (text: string) => {
        stderr += text;
        if (stderr.length > 2 * STDERR_EDGE) stderr = stderr.slice(0, STDERR_EDGE) + stderr.slice(-STDERR_EDGE);
      });
      child.on("error", (error) => fail(`it could not be started in ${cwd} (${error.message})`));
      child.on("exit", (own, killer) => {
        code ??= own ?? String(killer);
        drain();
      });
      child.on("close", finish);
      timer = startTimer(hook.timeout, () => fail(`it did not finish in ${hook.timeout / 1000}s. ${advice}`));
      interrupt = () => fail("the run was interrupted");
      signal.addEventListener("abort", interrupt);
      // A hook need not read its input.
      child.stdin.on("error", () => {}).end(input);
    });
  } finally {
    timer?.clear();
    signal.removeEventListener("abort", interrupt);
    await end();
  }
}

/** A shell reports a signal as 128 plus its number. */
function nameExit(code: number): Exit["code"] {
  return Object.entries(constants.signals).find(([, number]) => number === code - 128)?.[0] ?? code;
}
