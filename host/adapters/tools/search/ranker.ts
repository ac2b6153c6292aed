import { setImmediate } from "node:timers/promises";
import { childController, unlessAborted } from "../../../base/abort.ts";
import { messageOf } from "../../../base/errors.ts";
import { atMost } from "../../../base/timer.ts";
import type { Embedder, RankContext, Ranker, RankJob } from "../../../core/search.ts";
import { addSpend, type Spend } from "../../../core/usage.ts";
import { createMeaning, type Meaning } from "./meaning.ts";
import { bestFirst } from "./ranking.ts";

/** The share of a score that comes from meaning. The rest comes from words, which are better at names and rare terms. */
const MEANING_SHARE = 0.7;
const PATIENCE_MS = 10_000;
/** How long a model that has failed is left alone. */
const REST_MS = 60_000;

interface RankerDeps {
  /** The model's id. */
  id: string;
  /** The model lasts until the signal aborts. */
  open(onProgress: (text: string) => void, signal: AbortSignal): Promise<Embedder>;
  cacheFile: string;
  warn(message: string, topic: string): void;
  signal: AbortSignal;
  patienceMs?: number;
}

/** Opens the model at the first search. One that it keeps waiting goes by words, while the work goes on. */
export function createRanker({ id, open, cacheFile, warn, signal, patienceMs = PATIENCE_MS }: RankerDeps): Ranker {
  const waiting = new Set<RankContext>();
  let model: { meaning: Promise<Meaning>; life: ReturnType<typeof childController> } | undefined;
  let unreported: Spend | undefined;
  let restUntil = 0;
  /** Work that has outlasted its search. Later searches do not wait behind it. */
  let overdue = 0;

  function start(): NonNullable<typeof model> {
    const life = childController(signal);
    const onProgress = (text: string) => {
      for (const context of waiting) context.onProgress?.(text);
    };
    const onSpend = (spend: Spend) => (unreported = addSpend(spend, unreported));
    const deps = { cacheFile, onSpend, onProgress, isAwaited: () => waiting.size > 0 };
    return { life, meaning: open(onProgress, life.signal).then((embedder) => createMeaning(embedder, deps)) };
  }

  async function compare({ query, texts }: RankJob): Promise<Map<string, number> | undefined> {
    model ??= start();
    const { meaning, life } = model;
    try {
      return await (await meaning)(query, texts);
    } catch (error) {
      if (life.signal.aborted) return undefined;
      life.abort();
      life.release();
      [model, restUntil] = [undefined, Date.now() + REST_MS];
      warn(
        `Tools are found by their words alone, because search.model (${id}) failed. ${messageOf(error)}`,
        `${id} failed`,
      );
      return undefined;
    }
  }

  async function waitFor(work: ReturnType<typeof compare>, context: RankContext): ReturnType<typeof compare> {
    const awaited = unlessAborted(work, context.signal);
    if (context.patient || (await atMost(patienceMs, awaited))) return awaited;
    overdue += 1;
    void work.then(() => (overdue -= 1));
    const remedy = "`maitre tools --search TEXT` gets it ready beforehand.";
    warn(`Tools are found by their words alone until search.model (${id}) is ready. ${remedy}`, `${id} is late`);
    return undefined;
  }

  return async (job, context) => {
    if (overdue > 0 || Date.now() < restUntil) return {};
    waiting.add(context);
    // The words are scored once the query has gone out, while the model works on it.
    const [nearness, byWords] = await Promise.all([waitFor(compare(job), context), setImmediate().then(job.byWords)]);
    waiting.delete(context);
    const spend = unreported;
    unreported = undefined;
    return { names: nearness && bestFirst(mergeScores(nearness, byWords), job.limit), spend };
  };
}

/** Each kind of score is scaled to run from 0 to 1, since every model has a range of its own. It reuses `nearness`. */
function mergeScores(nearness: Map<string, number>, byWords: ReadonlyMap<string, number>): Map<string, number> {
  const [far, near] = rangeOf(nearness);
  const best = Math.max(rangeOf(byWords)[1], 0) || 1;
  nearness.forEach((cosine, name) => {
    const meaning = (MEANING_SHARE * (cosine - far)) / (near - far || 1);
    nearness.set(name, meaning + ((1 - MEANING_SHARE) * (byWords.get(name) ?? 0)) / best);
  });
  return nearness;
}

function rangeOf(scores: ReadonlyMap<string, number>): [least: number, most: number] {
  let [least, most] = [Infinity, -Infinity];
  for (const score of scores.values()) {
    least = Math.min(least, score);
    most = Math.max(most, score);
  }
  return [least, most];
}
