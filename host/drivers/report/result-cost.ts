import type { Entry, EntryOf } from "../../core/entries.ts";
import { apply } from "../../core/fold.ts";
import { lastRound, type State } from "../../core/state.ts";
import { partsTokens } from "../../core/tokens.ts";
import { promptTokens, totalTokens } from "../../core/usage.ts";
import type { ResultCost } from "./timeline.ts";

type Result = EntryOf<"finished">;

/**
 * What each result cost over the session, by the `seq` of its entry. A result is paid for once as new input, and again
 * in each later request until a compaction clears it. The loop's own fold, which `take` keeps in `state`, says when that is.
 */
export function createResultWeigher(state: State): { costs: Map<number, ResultCost>; take(entry: Entry): void } {
  const costs = new Map<number, ResultCost>();
  let carried = new Map<Result, ResultCost>();
  let earlierPrompt = 0;
  function take(entry: Entry): void {
    if (entry.type === "reply") {
      for (const result of newResults(state, costs)) {
        const resultCost = { tokens: partsTokens(result.content), requests: 0, cost: 0 };
        costs.set(result.seq, resultCost);
        carried.set(result, resultCost);
      }
      charge(carried.values(), ratesOf(entry, earlierPrompt));
      earlierPrompt = promptTokens(entry.usage);
    }
    apply(state, entry);
    if (entry.type === "compaction") {
      const shown = shownResults(state);
      carried = new Map([...carried].filter(([result]) => shown.has(result)));
    }
  }
  return { costs, take };
}

function newResults(state: State, known: Map<number, ResultCost>): Result[] {
  const results = lastRound(state)?.calls.flatMap((call) => call.state.finished ?? []) ?? [];
  return results.filter((result) => !known.has(result.seq));
}

function shownResults({ history }: State): Set<Result | undefined> {
  const calls = history.flatMap((item) => (item.type === "round" ? item.calls : []));
  return new Set(calls.map((call) => call.state.finished));
}

/** Dollars for a token that a request is the first to send, and for one that it sends again. */
interface Rates {
  first: number;
  again: number;
}

function charge(costs: Iterable<ResultCost>, rates: Rates | undefined): void {
  for (const resultCost of costs) {
    const rate = resultCost.requests === 0 ? rates?.first : rates?.again;
    resultCost.cost =
      rate === undefined || resultCost.cost === null ? null : resultCost.cost + resultCost.tokens * rate;
    resultCost.requests += 1;
  }
}

function ratesOf({ usage, cost, price }: EntryOf<"reply">, earlierPrompt: number): Rates | undefined {
  if (cost === null) return undefined;
  if (!price || cost === 0) {
    const mean = cost / Math.max(1, totalTokens(usage));
    return { first: mean, again: mean };
  }
  const { input, cacheWrite, cacheRead } = usage;
  const fresh = input + cacheWrite;
  const first = fresh > 0 ? (input * price.input + cacheWrite * price.cacheWrite) / fresh : price.cacheRead;
  const cached = Math.min(1, cacheRead / Math.max(1, earlierPrompt));
  return { first: first / 1e6, again: (cached * price.cacheRead + (1 - cached) * first) / 1e6 };
}
