import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

export const ROOT = resolve(import.meta.dirname, "../..");
export const CLI = join(ROOT, "dist/maitre.cjs");

/** A temporary folder that is removed when the test ends. */
export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "maitre-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/**
 * A workspace with a HOME of its own and a clean environment, in which the built CLI runs.
 * A file given as an object or a list is written as YAML.
 */
export function project(files = {}, extraEnv = {}) {
  const base = tempFolder();
  const [dir, home] = [join(base, "work"), join(base, "home")];
  for (const folder of [dir, home]) mkdirSync(folder);
  const env = { PATH: process.env.PATH, HOME: home, LANG: "C.UTF-8", MAITRE_TRUST: "1", ...extraEnv };
  const state = join(home, ".local/state/maitre");

  function write(name, content) {
    const path = resolve(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : stringify(content));
    return path;
  }

  /** Starts the CLI. `stdin` is text to pipe in, or `null` to leave the pipe open. */
  function start(args, { stdin = "", cwd = dir, env: more = {} } = {}) {
    const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...env, ...more } });
    onTestFinished(() => void child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    child.stdin.on("error", () => {});
    if (stdin !== null) child.stdin.end(stdin);
    const done = new Promise((finish) => {
      child.on("close", (code, signal) =>
        finish({
          code,
          signal,
          ...output,
          json: () => JSON.parse(output.stdout),
          lines: () => jsonLines(output.stdout),
        }),
      );
    });
    return { child, output, done };
  }

  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    dir,
    home,
    state,
    env,
    write,
    start,
    run: (args, options?) => start(args, options).done,
    read: (name) => readFileSync(resolve(dir, name), "utf8"),
    exists: (name) => existsSync(resolve(dir, name)),
    log: (session) => jsonLines(readFileSync(join(state, "sessions", session, "log.jsonl"), "utf8")),
  };
}

export function jsonLines(text) {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** Waits until a condition holds, and gives its value. The test's own time limit ends a wait that never does. */
export async function until(condition) {
  for (let tries = 0; tries < 4000; tries++) {
    const value = await condition();
    if (value) return value;
    await new Promise((wake) => setTimeout(wake, 20));
  }
  throw new Error(`Never held: ${condition}`);
}
