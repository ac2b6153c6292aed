import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";
import { cacheFolder } from "../../../../config/paths.ts";
import { withoutModelKeys } from "../../../../config/secrets.ts";
import { tail } from "../../../base/clip.ts";
import { packagePath } from "../../../base/package.ts";
import type { Embedder } from "../../../core/search.ts";
import { chooseBuilds } from "../local/builds.ts";
import { type Context, readThreads } from "../local/context.ts";
import lock from "../local/engine-lock.json" with { type: "json" };
import { installEngine } from "../local/install.ts";
import { readModelCard } from "./folder.ts";
import { fetchEmbeddingModel } from "./hub.ts";
import type { Setup } from "./protocol.ts";

/** Few enough that a query does not wait long behind them. */
const BATCH = 8;

/** A model in a folder or on the hub, run by the `local` provider's engine until the context's signal aborts. */
export async function openLocalEmbedder(name: string, context: Context): Promise<Embedder> {
  const threads = readThreads(context.env);
  const builds = chooseBuilds(process.platform, process.arch, false);
  const folder = isAbsolute(name) ? name : await fetchEmbeddingModel(name, context);
  const card = readModelCard(folder);
  const { size, mtimeMs } = statSync(join(folder, "model.safetensors"));
  const space = createHash("sha256")
    .update(JSON.stringify([folder, size, mtimeMs, card]))
    .digest("hex")
    .slice(0, 16);
  const file = join(cacheFolder(context.env), "search", `${space}.gguf`);
  const engine = await installEngine(lock, builds, context);
  context.signal.throwIfAborted();
  context.listen({ type: "loading", text: `Loading ${name}` });
  const ask = startProcess({ engine, folder, card, file, threads }, context);
  return {
    batch: BATCH,
    free: true,
    embed: async (texts, kind) => ({ space, vectors: await ask(texts.map((text) => card.prefixes[kind] + text)) }),
  };
}

function startProcess(setup: Setup, { spawn, env, signal }: Context): (texts: string[]) => Promise<number[][]> {
  const args = [packagePath("dist/entries/embedder.js"), JSON.stringify(setup)];
  const { child, end } = spawn(process.execPath, args, { cwd: setup.engine, env: withoutModelKeys(env) });
  signal.addEventListener("abort", () => void end());
  let said = "";
  child.stdin.on("error", () => {});
  child.stderr.setEncoding("utf8").on("data", (more) => (said = tail(said + more, 500)));
  const ended = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("close", (code, killer) => resolve(`The engine ended with ${killer ?? `code ${code}`}. ${said}`.trim()));
  });
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (texts) => {
    child.stdin.write(`${JSON.stringify(texts)}\n`);
    const answer = await answers.next();
    if (answer.done) throw new Error(await ended);
    return JSON.parse(answer.value);
  };
}
