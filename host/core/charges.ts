import type { Entry } from "./entries.ts";
import { addSpend, NO_SPEND, type Spend, sumSpend, totalTokens } from "./usage.ts";

/** What a session spent on one model, for one user, within one quarter of an hour, and so within one day anywhere. */
export interface Charge extends Spend {
  /** The times of its first and last request. */
  from: number;
  to: number;
  model?: string;
  user?: string;
  turns: number;
}

const QUARTER_HOUR_MS = 900_000;

/** The entries that `chargesOf` has no use for, among those that are many or long. */
export const FREE_ENTRIES = ["settings", "input", "decision", "question", "started"] as const;

/**
 * What a log's own requests cost. A subagent's are in its own log, so what its result says of them is passed over,
 * as are the first `copied` entries, which the session that this one was forked from has paid for.
 */
export function chargesOf(entries: readonly Entry[], { since = 0, copied = 0 } = {}): Charge[] {
  const charges = new Map<string, Charge>();
  let [user, model]: (string | undefined)[] = [];
  for (const entry of entries) {
    if (entry.type === "session") copied = entry.copied ?? copied;
    if (entry.type === "run") user = entry.flags.user;
    const request = requestIn(entry);
    model = request?.model ?? model;
    const payee = entry.type === "finished" ? entry.tool : model;
    if (!request?.spend || entry.seq < copied || entry.at < since) continue;
    const { spend, turns = 0 } = request;
    if (turns === 0 && !spend.cost && totalTokens(spend.usage) === 0) continue;
    const key = JSON.stringify([Math.floor(entry.at / QUARTER_HOUR_MS), payee, user, spend.cost === null]);
    const sum = charges.get(key) ?? { from: entry.at, turns: 0, ...NO_SPEND };
    charges.set(key, {
      from: sum.from,
      to: entry.at,
      model: payee,
      user,
      turns: sum.turns + turns,
      ...addSpend(sum, spend),
    });
  }
  return [...charges.values()];
}

/** As much of an entry as `chargesOf` needs, for a caller that holds those of a whole log. */
export function forCharging(entry: Entry): Entry[] {
  if (FREE_ENTRIES.some((type) => type === entry.type)) return [];
  if (entry.type === "finished") return entry.spend ? [{ ...entry, content: [] }] : [];
  if (entry.type === "compaction") return [{ ...entry, summary: undefined }];
  return [entry.type === "reply" && entry.stop !== "interrupted" ? { ...entry, blocks: [] } : entry];
}

function requestIn(entry: Entry): { model?: string; spend?: Spend; turns?: number } | undefined {
  if (entry.type === "retry" || entry.type === "compaction") return entry;
  // A tool's own requests, such as those for a search's embeddings, name no model, and go under the tool's name.
  if (entry.type === "finished" && !entry.child) return { spend: entry.spend };
  if (entry.type === "stop") return { model: entry.request?.model, spend: entry.spend };
  if (entry.type !== "reply") return undefined;
  const isTurn = entry.stop !== "interrupted" || entry.blocks.length > 0;
  return { model: entry.model, spend: { usage: entry.usage, cost: entry.cost ?? null }, turns: Number(isTurn) };
}

/** Stands for what a log that cannot be read may have spent, up to the time that it was last written. */
export function unknownCharge(at: number): Charge {
  return { from: at, to: at, turns: 0, usage: NO_SPEND.usage, cost: null };
}

/** Where some of `cost` is unknown, `knownCost` is the rest. */
export interface Spending extends Spend {
  turns: number;
  knownCost: number;
}

export function sumCharges(charges: readonly Charge[]): Spending {
  return {
    turns: charges.reduce((sum, { turns }) => sum + turns, 0),
    ...sumSpend(charges),
    knownCost: charges.reduce((sum, { cost }) => sum + (cost ?? 0), 0),
  };
}
