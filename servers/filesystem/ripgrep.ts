import { isAbsolute } from "node:path";
import { messageOf } from "../../host/base/errors.ts";
import { lineSplitter } from "../../host/base/lines.ts";
import { runWithin } from "../../host/base/time-limit.ts";
import { startTimer } from "../../host/base/timer.ts";
import type { ServerEnvironment } from "../environment.ts";

const TIMEOUT_SECONDS = 60;
/** For one piece of output. A glob that backtracks would otherwise hold the whole process. */
const MATCH_MS = 3000;

const COMMON = [
  "--no-config",
  "--hidden",
  "--no-ignore-messages",
  "--glob=!.git",
  // Output is read by the line, and a path in two pieces could not be checked against what is hidden.
  "--glob=!*\n*",
];

/** What it says, on stderr or stdout, of a file that it gave up on. */
const GAVE_UP =
  /^(?:rg: )?(.*): (?:([^:]*) \(os error \d+\)|PCRE2: (?:.*: )?(.*)|WARNING: stopped searching binary file .*)$/;

/**
 * Gives ripgrep's output to `take` a line at a time, until that returns false.
 * Resolves to whether the search ran to its end. `onSkip` hears of each file or folder that it gave up on.
 */
export async function ripgrep(
  host: ServerEnvironment,
  args: string[],
  signal: AbortSignal,
  take: (line: string) => boolean,
  onSkip?: (path: string, why: string) => void,
) {
  const { rgPath } = await import("@vscode/ripgrep");
  signal.throwIfAborted();
  const { child, end } = host.spawn(rgPath, [...COMMON, ...args], {
    cwd: host.cwd,
    env: host.env,
  });
  const [split, splitErrors] = [lineSplitter(), lineSplitter()];
  let [complete, complaint] = [true, ""];
  let failure: unknown;
  function stop() {
    complete = false;
    void end();
  }
  const timer = startTimer(TIMEOUT_SECONDS * 1000, stop);
  signal.addEventListener("abort", stop);
  function hearSkip(line: string): void {
    const [, path, denied, tooHard] = GAVE_UP.exec(line) ?? [];
    if (path) onSkip?.(path, denied ?? tooHard ?? "binary data");
  }
  child.stderr.on("data", (chunk: Buffer) => {
    for (const line of splitErrors(chunk)?.map(String) ?? []) {
      // A complaint about one file is never quoted, as it could name a hidden one.
      if (line.startsWith("rg: ") && isAbsolute(line.slice("rg: ".length))) hearSkip(line);
      else complaint += `${line}\n`;
    }
  });
  child.stdout.on("data", (chunk: Buffer) => {
    const lines = split(chunk)?.map(String) ?? [];
    for (const line of lines) if (line.endsWith(")") && !line.includes("\0")) hearSkip(line);
    try {
      if (complete && !runWithin(MATCH_MS, () => lines.every(take))) stop();
    } catch (error) {
      failure = error;
      stop();
    }
  });
  try {
    const code = await new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
    if (failure) throw new Error(`The search failed, as ${messageOf(failure)}. Use a simpler glob.`);
    if (code !== 0 && complaint) throw new Error(explained(complaint));
    return complete && code !== null;
  } finally {
    timer.clear();
    signal.removeEventListener("abort", stop);
    await end();
  }
}

/** A bad pattern is reported at length, once for each of its two engines. */
function explained(complaint: string): string {
  const fault = /^error: (.*)/m.exec(complaint)?.[1];
  if (fault)
    return `The pattern is not a regular expression: ${fault}. Put \\ before a bracket or sign that is plain text.`;
  return `The search failed. ${complaint.replace(/^rg: /, "").trim()}`;
}
