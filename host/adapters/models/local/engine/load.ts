import { availableParallelism } from "node:os";
import { basename } from "node:path";
import { messageOf } from "../../../../base/errors.ts";
import type { Delta } from "../../../../core/model.ts";
import { DEFAULT_WINDOW, type Setup } from "../protocol.ts";
import { LESS_MEMORY, requireMemory } from "../requirements.ts";
import { chooseFormat } from "./format.ts";
import type { Library } from "./library.ts";
import { widenNumbers } from "./numbers.ts";
import { importFromEngine, startLlama } from "./start.ts";

/** How many tokens of a prompt are read between two looks for an interrupt. */
const BATCH = { cpu: 64, gpu: 512 };

export type Loaded = Awaited<ReturnType<typeof loadModel>>;

export async function loadModel({ engine, file, contextWindow, threads }: Setup, listen: (delta: Delta) => void) {
  listen({ type: "loading", text: `Loading ${basename(file)}` });
  const library: Library = await importFromEngine(engine, "index.js");
  widenNumbers((await importFromEngine(engine, "utils/gbnfJson/terminals/GbnfNumber.js")).GbnfNumber.prototype);
  let log = console.error;
  const llama = await startLlama(library, threads, (message) => log(message));
  const causes: string[] = [];
  log = (message) => causes.push(message.trim());
  try {
    const info = await library.readGgufFileInfo(file);
    const insights = await library.GgufInsights.from(info, llama);
    const contextSize = contextWindow ?? Math.min(DEFAULT_WINDOW, insights.trainContextSize ?? Infinity);
    if (!llama.gpu) {
      const { cpuRam } = await insights.estimateContextResourceRequirementsV2({ contextSize, modelGpuLayers: 0 });
      requireMemory(insights.modelSize + cpuRam);
    }
    const model = await llama.loadModel({ modelPath: file, gpuLayers: { fitContext: { contextSize } } });
    const context = await model.createContext({
      contextSize,
      threads: threads ?? Math.min(llama.cpuMathCores, availableParallelism()),
    });
    const sequence = context.getSequence();
    const format = chooseFormat(library, model, info.metadata.tokenizer?.chat_template);
    log = console.error;
    return { library, model, sequence, ...format, batch: llama.gpu ? BATCH.gpu : BATCH.cpu };
  } catch (error) {
    if (error instanceof library.InsufficientMemoryError) throw new Error(`${error.message}. ${LESS_MEMORY}`);
    if (messageOf(error).includes(LESS_MEMORY)) throw error;
    throw new Error(
      `${file} cannot be loaded: ${causes[0] ?? messageOf(error)}\nIf it is damaged, delete it and download it again. If its kind is too new for the engine, use ollama/NAME or llamacpp/NAME.`,
    );
  }
}
