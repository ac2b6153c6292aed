import { sumSpend } from "../../../core/usage.ts";
import { formatTokens } from "../../describe.ts";
import type { SessionTimeline, TimelineTurn } from "../timeline.ts";
import { callSpend, largest } from "../totals.ts";
import { compactionDot, figure, mark, percent, type Row } from "./figure.ts";
import { anchor, cacheHits, formatMoney } from "./format.ts";
import { type Html, html } from "./html.ts";

/** A short session's bars are as wide as those of one with this many turns. */
const FEWEST_SLOTS = 12;

const LEGEND = {
  cached: "Read from the cache",
  written: "Written to the cache",
  input: "Other input",
  output: "Output",
  request: "Cost of the request",
  retry: "Of retries and summaries",
  agent: "Of subagents",
  compaction: "Compaction",
};

/** The parts of a bar, from the bottom. */
type Stack = Partial<Record<keyof typeof LEGEND, number>>;

function tokensOf({ reply: { usage } }: TimelineTurn): Stack {
  return { cached: usage.cacheRead, written: usage.cacheWrite, input: usage.input, output: usage.output };
}

function costsOf({ reply, overhead, calls }: TimelineTurn): Stack {
  return { request: reply.cost ?? 0, retry: overhead.cost ?? 0, agent: sumSpend(calls.map(callSpend)).cost ?? 0 };
}

function heightOf(stack: Stack): number {
  return Object.values(stack).reduce((sum, part) => sum + part, 0);
}

function tipOf(turn: TimelineTurn): string {
  const { usage, cost } = turn.reply;
  const { retry, agent } = costsOf(turn);
  const parts = [
    `Turn ${turn.number}`,
    `${formatTokens(usage.cacheRead)} cached (${cacheHits(usage)})`,
    `${formatTokens(usage.cacheWrite)} written`,
    `${formatTokens(usage.input)} other input`,
    `${formatTokens(usage.output)} output`,
    `cost ${formatMoney(cost)}`,
    retry && `${formatMoney(retry)} for retries and summaries`,
    agent && `${formatMoney(agent)} for subagents`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Each stands between the turns that it came between. */
function compactionDots(timeline: SessionTimeline, extent: number): Html[] {
  let turns = 0;
  return timeline.items.flatMap((item) => {
    if (item.type === "turn") turns++;
    if (item.type !== "compaction") return [];
    const tip = `Compaction · from ${formatTokens(item.before)} to ${formatTokens(item.after)} tokens`;
    return mark(anchor(timeline, item), tip, compactionDot(percent(turns, extent), 8));
  });
}

/** Tokens, cache hits and cost, with a bar for each turn. */
export function chart(timeline: SessionTimeline): Html {
  const { turns } = timeline;
  const extent = Math.max(FEWEST_SLOTS, turns.length);
  const kinds = new Set<string>();

  function row(name: string, stackOf: (turn: TimelineTurn) => Stack, format: (value: number) => string): Row {
    const most = largest(turns.map((turn) => heightOf(stackOf(turn))));
    if (most === 0) {
      const isUnpriced = name === "Cost" && turns.some(({ reply }) => reply.cost === null);
      return { label: name, drawing: html`<p class="note">${isUnpriced ? "Unknown: set model.price." : "None."}</p>` };
    }
    const bars = turns.map((turn, index) => {
      const gap = extent > 200 ? 0 : 0.12;
      const place = html`x="${percent(index + gap, extent)}" width="${percent(1 - 2 * gap, extent)}"`;
      let top = most;
      const parts = Object.entries(stackOf(turn)).map(([kind, size]) => {
        if (size <= 0) return undefined;
        kinds.add(kind);
        top -= size;
        return html`<rect class="${kind}" ${place} y="${percent(top, most)}" height="${percent(size, most)}"/>`;
      });
      return mark(anchor(timeline, turn), tipOf(turn), [html`<rect class="slot" ${place} height="100%"/>`, parts]);
    });
    const label = html`${name}<small>up to ${format(most)}</small>`;
    return { label, drawing: html`<svg class="bars" height="${name === "Tokens" ? 132 : 72}">${bars}</svg>` };
  }

  const rows = [row("Tokens", tokensOf, formatTokens), row("Cost", costsOf, formatMoney)];
  const dots = compactionDots(timeline, extent);
  if (dots.length > 0) {
    kinds.add("compaction");
    rows.unshift({ label: "Context", drawing: html`<svg height="16">${dots}</svg>` });
  }
  const legend = Object.fromEntries(Object.entries(LEGEND).filter(([kind]) => kinds.has(kind)));
  return figure("Tokens and cost by turn", legend, rows, {
    unit: "turn",
    extent,
    last: turns.length,
    before: (turns[0]?.number ?? 1) - 1,
  });
}
