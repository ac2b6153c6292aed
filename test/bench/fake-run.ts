/** What the benchmarks of tokens and cost share: the built CLI, run against the fake Messages API. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { fakeAnthropic } from "../support/fake-anthropic.ts";

export const CLI = join(import.meta.dirname, "../../dist/maitre.cjs");
export const MODEL = "claude-sonnet-5-6";

/** The folder of test data, from the first argument or the environment. */
export function dataFolder() {
  const folder = process.argv[2] ?? process.env.MAITRE_TEST_DATA;
  if (folder) return folder;
  console.error("Name the folder of test data, as the argument or in MAITRE_TEST_DATA.");
  process.exit(2);
}

/** Runs one task in a new folder that holds `files`, as JSON. It throws unless the run and all its calls succeed. */
export async function runAgainstFake(files, prompt, replies) {
  const folder = mkdtempSync(join(tmpdir(), "maitre-bench-"));
  const api = await fakeAnthropic(replies);
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(content));
    const args = [CLI, "run", "--config", "agent.yaml", "-m", MODEL, "--output-format", "stream-json", prompt];
    const env = { PATH: process.env.PATH, HOME: folder, ...api.env };
    const running = promisify(execFile)(process.execPath, args, { cwd: folder, env, maxBuffer: 2 ** 30 });
    running.child.stdin.end();
    const events = (await running).stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const failed = events.find((event) => event.type === "call_result" && event.status !== "ok");
    if (failed || api.refused.length > 0)
      throw new Error(`The run went wrong: ${JSON.stringify(failed ?? api.refused)}`);
    return { api, events, text: events.at(-1).text };
  } finally {
    await api.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The text of the newest tool result in a request. */
export function lastResult({ messages }) {
  const { content = "" } = [messages.at(-1).content].flat().find((block) => block.type === "tool_result") ?? {};
  return typeof content === "string" ? content : content.map((block) => block.text).join("\n");
}

/** Prints a figure beside its target. A miss makes the exit code 1. */
export function judge(figure, target, met) {
  console.log(`${figure} (target: ${target}) ${met ? "met" : "MISSED"}`);
  if (!met) process.exitCode = 1;
}
