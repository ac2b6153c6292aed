import { type Spend, sumSpend } from "../../core/usage.ts";
import type { Period, SessionTimeline, TimelineCall } from "./timeline.ts";

/** What a session has spent, with its subagents, finished or not. */
export function timelineSpend({ items }: SessionTimeline): Spend {
  return sumSpend(
    items.flatMap((item) => {
      if (item.type === "turn") return [item.reply, ...item.calls.map(callSpend)];
      if (item.type === "lost") return item.calls.map(callSpend);
      return "spend" in item ? [item.spend] : [];
    }),
  );
}

/** What a call spent on models. For a subagent, it is read from the subagent's own log. */
export function callSpend({ child, finished, questions, nested }: TimelineCall): Spend {
  const own = child ? [timelineSpend(child)] : [finished?.spend, ...questions.map(({ asked }) => asked.spend)];
  return sumSpend([...own, ...nested.map(callSpend)]);
}

/** The periods in order, with those that overlap made one. */
export function union(periods: Period[]): Period[] {
  const merged: Period[] = [];
  for (const { start, end } of periods.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

/** How long at least one of the periods was going on. */
export function elapsed(periods: Period[]): number {
  return union(periods).reduce((sum, { start, end }) => sum + end - start, 0);
}

export function largest(numbers: number[]): number {
  return numbers.reduce((most, number) => Math.max(most, number), 0);
}
