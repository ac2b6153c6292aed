/** The process that holds an embedding model. */

import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Tokenizer } from "@huggingface/tokenizers";
import { messageOf } from "../../../../base/errors.ts";
import type { Library } from "../../local/engine/library.ts";
import { importFromEngine, startLlama } from "../../local/engine/start.ts";
import type { Setup } from "../protocol.ts";
import { convertModel } from "./convert.ts";

/** A model this small gains nothing from more. */
const MAX_THREADS = 4;

async function serve({ engine, folder, card, file, threads }: Setup): Promise<void> {
  const library: Library = await importFromEngine(engine, "index.js");
  // This check of the vocabulary would crash on a file that has none.
  library.LlamaModel.prototype.getWarnings = () => [];
  const llama = await startLlama(library, threads, console.error);
  const load = () => llama.loadModel({ modelPath: file, gpuLayers: 0 });
  // The converted file is missing at first, and may be damaged later.
  const model = await load().catch(() => {
    convertModel(folder, card, file);
    return load();
  });
  const context = await model.createEmbeddingContext({
    contextSize: card.maxTokens + 1,
    batchSize: card.maxTokens + 1,
    threads: threads ?? Math.min(MAX_THREADS, llama.cpuMathCores, availableParallelism()),
  });
  const read = (name: string) => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const tokenizer = new Tokenizer(read("tokenizer.json"), read("tokenizer_config.json"));

  for await (const line of createInterface({ input: process.stdin })) {
    const vectors: (readonly number[])[] = [];
    for (const text of JSON.parse(line) as string[]) {
      const { ids } = tokenizer.encode(text);
      // The last token marks the end.
      ids.splice(card.maxTokens - 1, ids.length - card.maxTokens);
      vectors.push((await context.getEmbeddingFor(ids)).vector);
    }
    process.stdout.write(`${JSON.stringify(vectors)}\n`);
  }
}

await serve(JSON.parse(process.argv[2] ?? "")).catch((error) => {
  console.error(messageOf(error));
  process.exit(1);
});
process.exit();
