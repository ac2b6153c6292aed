import { groupBy } from "../../../base/data.ts";
import { formatTokens } from "../../describe.ts";
import { countProblems } from "../problems.ts";
import { type ResultCost, runningTime, type SessionTimeline, withSubagents } from "../timeline.ts";
import { summariseArguments } from "./call.ts";
import { anchor, formatDuration, formatMoney } from "./format.ts";
import { type Content, type Html, html } from "./html.ts";

const COSTLIEST = 10;

function table(title: string, note: string, head: string[], rows: Content[][]): Html | undefined {
  if (rows.length === 0) return undefined;
  return html`<section>
    <header><h2>${title}</h2><span class="legend">${note}</span></header>
    <div class="card"><table>
      <thead><tr>${head.map((name) => html`<th>${name}</th>`)}</tr></thead>
      <tbody>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
    </table></div>
  </section>`;
}

const tokensSent = ({ tokens, requests }: ResultCost) => tokens * requests;

export function costliestResults(root: SessionTimeline): Html | undefined {
  const results = withSubagents(root).flatMap((timeline) =>
    timeline.calls.flatMap((call) => (call.resultCost ? [{ timeline, call, resultCost: call.resultCost }] : [])),
  );
  const priced = results.every(({ resultCost }) => resultCost.cost !== null);
  const byCost = (a: ResultCost, b: ResultCost) =>
    (priced ? (b.cost ?? 0) - (a.cost ?? 0) : 0) || tokensSent(b) - tokensSent(a);
  const top = results.sort((a, b) => byCost(a.resultCost, b.resultCost)).slice(0, COSTLIEST);
  const rows = top.map(({ timeline, call, resultCost }) => [
    html`<a href="#${anchor(timeline, call)}"><b>${call.tool}</b> ${summariseArguments(call)}</a>`,
    timeline === root ? call.turn?.number : `${timeline.agent} ${call.turn?.number}`,
    formatTokens(resultCost.tokens),
    `${resultCost.requests}×`,
    formatMoney(resultCost.cost),
  ]);
  const note = "Estimated, over every request that sent them";
  return table("Results that cost the most", note, ["Call", "Turn", "Tokens", "Sent", "Cost"], rows);
}

export function toolTotals(root: SessionTimeline): Html | undefined {
  const all = withSubagents(root).flatMap(({ calls }) => calls);
  const totals = [...groupBy(all, ({ tool }) => tool)].map(([tool, calls]) => ({
    tool,
    calls,
    ms: calls.reduce((sum, call) => sum + runningTime(call), 0),
    tokens: calls.reduce((sum, { resultCost }) => sum + (resultCost?.tokens ?? 0), 0),
  }));
  const rows = totals
    .sort((a, b) => b.ms - a.ms)
    .map(({ tool, calls, ms, tokens }) => [
      html`<b>${tool}</b>`,
      calls.length,
      countProblems(calls).failed || "",
      countProblems(calls).denied || "",
      formatTokens(tokens),
      formatDuration(ms),
    ]);
  return table("Tools", "", ["Tool", "Calls", "Failed", "Denied", "Tokens", "Time"], rows);
}
