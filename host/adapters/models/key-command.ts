import { once } from "node:events";
import type { Readable } from "node:stream";
import type { Env, ModelConfig } from "../../../config/types.ts";
import { unlessAborted } from "../../base/abort.ts";
import { oneLine } from "../../base/clip.ts";
import { messageOf, UsageError } from "../../base/errors.ts";
import { createMask } from "../../base/secrets.ts";
import { withTimeout } from "../../base/timer.ts";
import type { Model } from "../../core/model.ts";
import type { Spawn } from "../../core/system.ts";
import { failure } from "./failure.ts";

/** Long enough to unlock a password manager. */
const TIMEOUT = 60_000;
const MAX_OUTPUT = 16_384;
/** Masking a placeholder such as `none` would garble the results that use the word. */
const SHORTEST_SECRET = 8;

type KeyCommand = NonNullable<ModelConfig["keyCommand"]>;

interface KeyCommandDeps {
  env: Env;
  spawn: Spawn;
  /** Told of each key before it is used, so that it is masked. */
  onKey?(key: string): void;
}

/** The latest key of each command, so that models which share one ask once. Hosts are told apart by their `spawn`. */
const hosts = new WeakMap<Spawn, Map<string, Promise<string>>>();

/** A model whose key a command prints. When the service refuses the key, the command runs again, and so does the request. */
export async function withKeyCommand(
  command: KeyCommand,
  deps: KeyCommandDeps,
  open: (key: string) => Promise<Model>,
): Promise<Model> {
  async function signIn(stale?: Promise<string>) {
    const fetched = latestKey(command, deps, stale);
    const key = await fetched;
    return { fetched, key, model: await open(key) };
  }

  let current = await signIn();
  return {
    ...current.model,
    window: () => current.model.window(),
    async reply(request, listen, signal) {
      const used = current;
      const outcome = await used.model.reply(request, listen, signal);
      if (outcome.type !== "failure" || outcome.kind !== "credentials") return outcome;
      const fresh = await unlessAborted(signIn(used.fetched), signal).catch(messageOf);
      if (typeof fresh === "string") return failure("credentials", `${outcome.message}\n${fresh}`);
      current = fresh ?? current;
      return current.key === used.key ? outcome : current.model.reply(request, listen, signal);
    },
  };
}

/** Runs the command, unless its key is known and is not the `stale` one. */
export function latestKey(command: KeyCommand, deps: KeyCommandDeps, stale?: Promise<string>): Promise<string> {
  const keys = hosts.get(deps.spawn) ?? new Map<string, Promise<string>>();
  hosts.set(deps.spawn, keys);
  const name = JSON.stringify(command);
  const known = keys.get(name);
  const fetched = known && known !== stale ? known : fetchKey(command, deps);
  keys.set(name, fetched);
  fetched.catch(() => keys.delete(name));
  return fetched;
}

async function fetchKey(command: KeyCommand, deps: KeyCommandDeps): Promise<string> {
  try {
    const key = (await runShell(command, deps)).trim();
    if (!key) throw new Error("it printed nothing");
    if (/[^!-~]/.test(key)) throw new Error("it must print the key alone, on one line. `| head -n 1` keeps the first");
    if (key.length >= SHORTEST_SECRET) deps.onKey?.(key);
    return key;
  } catch (error) {
    throw new UsageError(`model.apiKey.command gave no key: ${messageOf(error)}.`);
  }
}

async function runShell({ command, cwd }: KeyCommand, { env, spawn }: KeyCommandDeps): Promise<string> {
  const { child, end } =
    process.platform === "win32"
      ? spawn(env.ComSpec ?? "cmd.exe", ["/d", "/s", "/c", command], { cwd, env })
      : spawn("/bin/sh", ["-c", command], { cwd, env });
  child.stdin.on("error", () => {}).end();
  // What the command leaves running would hold its pipes open.
  const exit = once(child, "exit").finally(end);
  const work = Promise.all([exit, readOutput(child.stdout), readOutput(child.stderr)]);
  const done = await withTimeout(TIMEOUT, (signal) => unlessAborted(work, signal)).finally(end);
  if (!done) throw new Error(`it did not finish in ${TIMEOUT / 1000}s. It has no terminal, so sign in beforehand`);
  const [[code, killer], stdout, stderr] = done;
  if (code === 0) return stdout;
  const said = oneLine(createMask(stdout.match(/\S{8,}/g) ?? [])(stderr), 500).replace(/\.$/, "");
  throw new Error(`it ended with ${killer ?? `exit code ${code}`}${said && `: ${said}`}`);
}

async function readOutput(stream: Readable): Promise<string> {
  let text = "";
  for await (const piece of stream.setEncoding("utf8")) {
    text += piece;
    if (text.length > MAX_OUTPUT) throw new Error("it printed more than 16 KB");
  }
  return text;
}
