import { count } from "../../base/units.ts";
import { sumSpend, totalTokens } from "../../core/usage.ts";
import { formatCost } from "../describe.ts";
import type { Trial } from "./run-case.ts";

/** `turns` and `cost` are the means of the runs that reached an end. */
export interface Figures {
  runs: number;
  passed: number;
  passRate: number;
  turns: number | null;
  cost: number | null;
  totalCost: number | null;
  /** Read and written, cached ones included. */
  totalTokens: number;
}

export function figuresOf(trials: Trial[]): Figures {
  const results = trials.flatMap(({ result }) => result ?? []);
  const passed = trials.filter(({ failures }) => failures.length === 0).length;
  const { cost, usage } = sumSpend(results);
  const turns = results.reduce((sum, result) => sum + result.turns, 0);
  const mean = (total: number | null) => (total === null || results.length === 0 ? null : total / results.length);
  const runs = trials.length;
  return {
    runs,
    passed,
    passRate: runs && passed / runs,
    turns: mean(turns),
    cost: mean(cost),
    totalCost: cost,
    totalTokens: totalTokens(usage),
  };
}

export function describeFigures({ runs, passed, passRate, turns, cost }: Figures): string {
  if (turns === null) return "";
  const spent = `${count(Number(turns.toFixed(1)), "turn")} · ${formatCost(cost)}`;
  return runs === 1 ? spent : `pass rate ${passed}/${runs} (${Math.round(100 * passRate)}%) · mean ${spent}`;
}

/** Each different failure once. Among several runs, it says in how many. */
export function failuresOf(trials: Trial[]): string[] {
  const times = new Map<string, number>();
  for (const failure of trials.flatMap(({ failures }) => [...new Set(failures)])) {
    times.set(failure, (times.get(failure) ?? 0) + 1);
  }
  return [...times].map(([failure, runs]) => (trials.length > 1 ? `In ${count(runs, "run")}: ${failure}` : failure));
}

export function notesOf(trials: Trial[]): string[] {
  return [...new Set(trials.flatMap(({ notes }) => notes))];
}
