import { constants } from "node:os";
import { atMost, startTimer } from "../../host/base/timer.ts";
import type { ServerEnvironment } from "../environment.ts";
import { gitHint } from "./git-hint.ts";
import { launch } from "./launch.ts";
import { createOutput } from "./output.ts";

/** After the shell exits, how long its output may take to arrive. A process that it left behind holds the pipe open. */
const DRAIN_MS = 500;

export interface Job {
  /** Resolves once the shell has exited and its output is in. */
  ended: Promise<void>;
  /** Whether nothing can print any more. */
  isFinished(): boolean;
  hasFailed(): boolean;
  /** The output that is new, or a page of it from `offset`, and then the status. */
  report(offset?: number): string;
  lastLine(): string | undefined;
  stop(): Promise<void>;
  /** Ends the process group. */
  end(): Promise<void>;
}

interface Start {
  id: string;
  command: string;
  cwd: string;
  timeout: number | undefined;
}

export function startJob(host: ServerEnvironment, { id, command, cwd, timeout }: Start): Job {
  const { child, end } = launch(host, command, cwd);
  const output = createOutput(id);
  const startedAt = performance.now();
  let exit: { code: number; words: string } | undefined;
  let endedBy: string | undefined;
  let finished = false;

  const timer = timeout
    ? startTimer(timeout * 1000, () => void stop(`Timed out after ${timeout}s: raise timeout, or use background.`))
    : undefined;
  child.stdin.destroy();
  child.stdout.on("data", output.append);
  child.stderr.on("data", output.append);
  const closed = new Promise((resolve) => child.once("close", resolve)).then(() => {
    finished = true;
    // `end` outlives the job, and must not keep its output in memory through these listeners.
    for (const source of [child, child.stdin, child.stdout, child.stderr]) source.removeAllListeners();
  });
  const ended = new Promise<typeof exit>((resolve) => {
    child.once("exit", (code, signal) => resolve(describeExit(code, signal)));
    child.on("error", (error) => resolve({ code: 127, words: `The shell did not start: ${error.message}` }));
  }).then(async (how) => {
    timer?.clear();
    await atMost(DRAIN_MS, closed);
    exit = how;
  });

  async function stop(reason = "Stopped."): Promise<void> {
    if (!finished) endedBy ??= reason;
    await end();
    await ended;
    await atMost(DRAIN_MS, closed);
    // A process that left the group could keep the pipes, and so this process, alive.
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    await closed;
  }

  function status(): string {
    if (!exit) return `${id} has been running for ${Math.round((performance.now() - startedAt) / 1000)}s.`;
    if (endedBy) return `${endedBy} ${exit.words}`;
    return finished ? exit.words : `${exit.words}. A process that it started is still running, as ${id}.`;
  }

  return {
    ended,
    end,
    stop,
    lastLine: output.lastLine,
    isFinished: () => finished,
    hasFailed: () => exit !== undefined && (exit.code !== 0 || endedBy !== undefined),
    report(offset) {
      const text = offset === undefined ? output.takeNew(finished) : output.pageAt(offset);
      return `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}[${status()}]${host.isSandboxed ? gitHint(text) : ""}`;
    },
  };
}

function describeExit(status: number | null, signal: NodeJS.Signals | null): { code: number; words: string } {
  const code = signal ? 128 + constants.signals[signal] : (status ?? 1);
  return { code, words: `exit code ${code}${signal ? ` (${signal})` : ""}` };
}
