import { closeSync, openSync, readSync } from "node:fs";
import { isAbsolute } from "node:path";
import { formatModel } from "../../../../config/model.ts";
import { kindAt } from "../../../../config/paths.ts";
import type { Env, ModelConfig } from "../../../../config/types.ts";
import { unlessAborted } from "../../../base/abort.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import type { Delta, Model, Request } from "../../../core/model.ts";
import type { Spawn, System } from "../../../core/system.ts";
import { failure } from "../failure.ts";
import { filesIn } from "../media.ts";
import { FREE, spendOf } from "../price.ts";
import { chooseBuilds, detectGpu } from "./builds.ts";
import { type Context, readThreads } from "./context.ts";
import lock from "./engine-lock.json" with { type: "json" };
import { type Engine, startEngine } from "./engine-process.ts";
import { fetchModel } from "./hub.ts";
import { installEngine } from "./install.ts";
import { DEFAULT_WINDOW, type Outcome } from "./protocol.ts";

const MAX_OUTPUT_TOKENS = 4096;

/** A host holds one model in memory, and its runs take turns at it. Hosts are told apart by their `spawn`. */
const slots = new WeakMap<Spawn, { engine?: Engine; queue: Promise<unknown> }>();

/** A GGUF model on this machine. Nothing is fetched or loaded before the first request. */
export function openLocal(model: ModelConfig, env: Env, system: System): Model {
  const id = formatModel(model);
  const { name, contextWindow, maxOutputTokens = MAX_OUTPUT_TOKENS, price = FREE } = model;
  if (isAbsolute(name)) checkFile(name);
  const threads = readThreads(env);
  const slot = slots.get(system.spawn) ?? { queue: Promise.resolve() };
  slots.set(system.spawn, slot);
  let window = contextWindow ?? DEFAULT_WINDOW;

  async function generate(request: Request, context: Context): Promise<Outcome> {
    context.signal.throwIfAborted();
    const builds = chooseBuilds(process.platform, process.arch, detectGpu(env));
    const file = isAbsolute(name) ? name : await fetchModel(name, context);
    const setup = { engine: await installEngine(lock, builds, context), file, contextWindow, threads };
    if (!slot.engine || slot.engine.ended || JSON.stringify(slot.engine.setup) !== JSON.stringify(setup)) {
      await slot.engine?.end();
      context.signal.throwIfAborted();
      slot.engine = startEngine(setup, context);
    }
    context.signal.throwIfAborted();
    const outcome = await slot.engine.reply({ type: "reply", request, maxOutputTokens }, context);
    window = slot.engine.window ?? window;
    return outcome;
  }

  return {
    id,
    price,
    priced: true,
    window: async () => window,
    async reply(request, tell, signal) {
      const listen = (delta: Delta) => signal.aborted || tell(delta);
      if (filesIn(request.messages).length > 0) {
        listen({ type: "warning", text: `${id} cannot read images or documents, so they are left out.` });
      }
      const generated = slot.queue
        .then(() => generate(request, { ...system, env, listen, signal }))
        .catch((error) => failure(error instanceof UsageError ? "usage" : "fatal", messageOf(error)));
      slot.queue = generated;
      const outcome = (await unlessAborted(generated, signal)) ?? failure("fatal", "It was interrupted.");
      if (outcome.type === "failure") return { ...outcome, message: `${id} failed. ${outcome.message}` };
      return { ...outcome, ...spendOf(outcome.usage, price) };
    },
  };
}

function checkFile(file: string): void {
  if (kindAt(file) !== "file") throw new UsageError(`There is no model file at ${file}. Check the path.`);
  const [descriptor, magic] = [openSync(file, "r"), Buffer.alloc(4)];
  readSync(descriptor, magic);
  closeSync(descriptor);
  if (magic.toString() !== "GGUF") throw new UsageError(`${file} is not a GGUF model. Download or convert it again.`);
}
