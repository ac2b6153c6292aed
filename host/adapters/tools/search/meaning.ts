import type { Embedder } from "../../../core/search.ts";
import type { Spend } from "../../../core/usage.ts";
import { openVectorCache } from "./vector-cache.ts";
import { cosine, quantise, type Vector } from "./vectors.ts";

/** Past this many vectors in memory, those of tools that have gone are let go. */
const MAX_SPARE = 20_000;

interface MeaningDeps {
  cacheFile: string;
  onSpend(spend: Spend): void;
  onProgress(text: string): void;
  /** Whether a search is waiting. Nothing is paid for otherwise, since no run would count the cost. */
  isAwaited(): boolean;
}

/** How near each text is to a query, by the text's name. It gives nothing if it stopped before all were embedded. */
export type Meaning = (query: string, texts: ReadonlyMap<string, string>) => Promise<Map<string, number> | undefined>;

export function createMeaning(embedder: Embedder, { cacheFile, onSpend, onProgress, isAwaited }: MeaningDeps): Meaning {
  const cache = openVectorCache(cacheFile);
  let index = { space: "", vectors: new Map<string, Vector>() };
  let indexing: Promise<unknown> = Promise.resolve();

  async function embed(texts: string[], kind: "query" | "document") {
    const { vectors, space, spend } = await embedder.embed(texts, kind);
    if (spend) onSpend(spend);
    return { space, vectors: vectors.map(quantise) };
  }

  async function fill({ space, vectors }: typeof index, texts: string[]): Promise<void> {
    const lacking = () => [...new Set(texts)].filter((text) => !vectors.has(text));
    if (lacking().length > 0) for (const [text, vector] of cache.read(space, lacking())) vectors.set(text, vector);
    const missing = lacking();
    for (let done = 0; done < missing.length && (embedder.free || isAwaited()); done += embedder.batch) {
      onProgress(`Indexing tools: ${done} of ${missing.length}`);
      const batch = missing.slice(done, done + embedder.batch);
      const made = await embed(batch, "document");
      if (made.space !== space)
        throw new Error("It answered as two different models, whose vectors cannot be compared.");
      const fresh = new Map(batch.map((text, at) => [text, made.vectors[at] as Vector]));
      for (const [text, vector] of fresh) vectors.set(text, vector);
      cache.add(space, fresh);
    }
  }

  return async (query, texts) => {
    const {
      space,
      vectors: [asked],
    } = await embed([query], "query");
    if (space !== index.space || index.vectors.size > texts.size + MAX_SPARE) index = { space, vectors: new Map() };
    const used = index;
    const missing = [...texts.values()].filter((text) => !used.vectors.has(text));
    if (missing.length > 0) {
      indexing = indexing.then(() => fill(used, missing));
      await indexing;
    }
    const scores = new Map<string, number>();
    for (const [name, text] of texts) {
      const vector = used.vectors.get(text);
      if (!vector || !asked) return undefined;
      scores.set(name, cosine(asked, vector));
    }
    return scores;
  };
}
