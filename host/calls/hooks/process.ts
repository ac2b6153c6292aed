import type { Env, HookConfig } from "../../../config/types.ts";
import type { Spawn } from "../../core/system.ts";

const MAX_STDOUT = 32 * 1024 * 1024;
const STDERR_EDGE = 32 * 1024;
/** How long the pipes may stay open after the exit, held by something that the hook left running. */
const DRAIN_MS = 500;

interface Options {
  spawn: Spawn;
  cwd: string;
  env: Env;
  input: string;
  signal: AbortSignal;
}

interface Exit {
  /** The exit code, or the name of the signal that ended it. */
  code: number | string;
  stdout: string;
  stderr: string;
}

/** Runs a hook's command in the shell, and leaves nothing of it running. It rejects if the command does not finish. */
export async function runCommand(hook: HookConfig, { spawn, cwd, env, input, signal }: Options): Promise<Exit> {
  if (signal.aborted) throw new Error("the run was interrupted");
  const { child, end } =
    process.platform === "win32"
      ? spawn(env.ComSpec ?? "cmd.exe", ["/d", "/s", "/c", hook.run], { cwd, env })
      : spawn("/bin/sh", ["-c", hook.run], { cwd, env });
  let timer: NodeJS.Timeout | undefined;
  let interrupt = () => {};
  try {
    return await new Promise<Exit>((resolve, reject) => {
      const fail = (cause: string) => reject(new Error(cause));
      let stdout = "";
      let stderr = "";
      child.stdout.setEncoding("utf8").on("data", (text: string) => {
        if (stdout.length + text.length > MAX_STDOUT) fail("it printed more than 32 MB");
        else stdout += text;
      });
      child.stderr.setEncoding("utf8").on("data", (text: string) => {
        stderr += text;
        if (stderr.length > 2 * STDERR_EDGE) stderr = stderr.slice(0, STDERR_EDGE) + stderr.slice(-STDERR_EDGE);
      });
      child.on("error", (error) => fail(`it could not be started in ${cwd} (${error.message})`));
      child.on("exit", (code, killer) => {
        const finish = () => resolve({ code: code ?? String(killer), stdout, stderr });
        child.on("close", finish);
        clearTimeout(timer);
        // By way of setImmediate, so that a busy process reads what is in the pipes first.
        timer = setTimeout(() => setImmediate(finish), DRAIN_MS);
      });
      timer = setTimeout(
        fail,
        hook.timeout,
        `it did not finish in ${hook.timeout / 1000}s. Its "timeout" sets the limit`,
      );
      interrupt = () => fail("the run was interrupted");
      signal.addEventListener("abort", interrupt);
      // A hook need not read its input.
      child.stdin.on("error", () => {}).end(input);
    });
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", interrupt);
    await end();
  }
}
