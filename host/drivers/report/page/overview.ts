import { count } from "../../../base/units.ts";
import { promptTokens } from "../../../core/usage.ts";
import { formatTokens } from "../../describe.ts";
import { callActivity, modelActivity } from "../activity.ts";
import { describeLeftOut } from "../left-out.ts";
import { countProblems } from "../problems.ts";
import { type SessionTimeline, withSubagents } from "../timeline.ts";
import { elapsed, timelineSpend } from "../totals.ts";
import { cacheHits, formatDuration, formatMoney, formatTime } from "./format.ts";
import { type Html, html } from "./html.ts";

const TONES: Record<string, string> = {
  completed: "ok",
  open: "waiting",
  waiting: "waiting",
  unfinished: "unfinished",
};

export function titleOf({ session, id }: SessionTimeline): string {
  return session?.title || `Session ${id}`;
}

/** What the session was, how it ended, and its totals. */
export function overview(root: SessionTimeline): Html {
  const { id, session, stop, damage } = root;
  const timelines = withSubagents(root);
  const models = new Set(timelines.flatMap(({ turns }) => turns.map(({ reply }) => reply.model)));
  const facts = [
    `session ${id}`,
    session?.parent && `${session.direct ? "an app" : "a subagent"} of ${session.parent.session}`,
    session?.user && `by ${session.user}`,
    session && formatTime(session.at),
    [...models].map((model) => (model.startsWith("script/") ? `${model} (scripted)` : model)).join(", "),
    session?.workspace,
  ];
  const state = damage ? "damaged" : (stop?.reason ?? (session?.direct ? "open" : "unfinished"));
  const tone = TONES[state] ?? "error";
  const damaged = timelines.filter((timeline) => timeline.damage);
  return html`<header class="top">
    <p class="facts"><span class="badge ${tone}">${state}</span>${facts.map((fact) => fact && html`<span>${fact}</span>`)}</p>
    <h1>${titleOf(root)}</h1>
    ${!damage && stop?.message && html`<p class="event bad">${stop.message}</p>`}
    ${damaged.map((timeline) => html`<p class="event bad">${timeline.damage} Only what comes before that is shown.</p>`)}
    ${describeLeftOut(root).map((note) => html`<p class="event warn">${note}</p>`)}
    <dl class="tiles">${tiles(root).map(([name, value, detail]) => html`<div class="card"><dt>${name}</dt><dd>${value}<small>${detail}</small></dd></div>`)}</dl>
  </header>`;
}

function tiles(root: SessionTimeline): [name: string, value: string | number, detail: string][] {
  const timelines = withSubagents(root);
  const { usage, cost } = timelineSpend(root);
  const calls = timelines.flatMap((timeline) => timeline.calls);
  const delegated = timelines.slice(1).reduce((sum, { turns }) => sum + turns.length, 0);
  const model = elapsed(timelines.flatMap(modelActivity).filter(({ kind }) => kind !== "backoff"));
  const tools = elapsed(timelines.flatMap(callActivity).filter(({ kind }) => kind === "tool" || kind === "failed"));
  const time = elapsed(timelines.flatMap(({ activePeriods }) => activePeriods));
  const { failed, denied } = countProblems(calls);
  const subagents = timelines.slice(1).filter(({ session }) => !session?.direct).length;
  const helpers = subagents > 0 ? `and ${delegated} in ${count(subagents, "subagent")}` : "no subagents";
  const ofWhole = root.part ? `of ${formatMoney(root.part.spend.cost)} in all parts` : "US dollars";
  return [
    ["Cost", formatMoney(cost), cost === null ? "set model.price" : ofWhole],
    ["Time", formatDuration(time), `model ${formatDuration(model)}, tools ${formatDuration(tools)}`],
    ["Turns", root.turns.length, helpers],
    ["Calls", calls.length, `${failed} failed, ${denied} denied`],
    ["Tokens in", formatTokens(promptTokens(usage)), `and ${formatTokens(usage.output)} out`],
    [
      "Cache hits",
      cacheHits(usage),
      `${formatTokens(usage.cacheRead)} read, ${formatTokens(usage.cacheWrite)} written`,
    ],
  ];
}
