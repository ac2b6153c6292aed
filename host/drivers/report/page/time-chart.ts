import { type Activity, callActivity, modelActivity, pack } from "../activity.ts";
import { type Period, type SessionTimeline, withSubagents } from "../timeline.ts";
import { elapsed, union } from "../totals.ts";
import { compactionDot, figure, mark, percent, type Row } from "./figure.ts";
import { anchor, formatDuration } from "./format.ts";
import { type Html, html } from "./html.ts";

const LANE_PX = 20;
/** A bar that takes this share of the axis has its name written on it. */
const NAMED_SHARE = 0.03;

const LEGEND: Record<Activity["kind"], string> = {
  model: "Model",
  tool: "Tool",
  agent: "Subagent",
  compaction: "Compaction",
  retry: "Failed request",
  failed: "Failed call",
  backoff: "Retry wait",
  waiting: "Waiting for an answer",
};

type Bar = Activity & { timeline: SessionTimeline };

/** Model time and tool time, side by side. The time between two runs is left out, and a line marks the place. */
export function timeChart(root: SessionTimeline): Html {
  const timelines = withSubagents(root);
  const activePeriods = union(timelines.flatMap((timeline) => timeline.activePeriods));
  const extent = elapsed(activePeriods);
  const offset = (at: number) =>
    activePeriods.reduce((sum, { start, end }) => sum + Math.max(0, Math.min(at, end) - start), 0);
  const breaks = activePeriods.slice(1).map(({ start }) => {
    const x = percent(offset(start), extent);
    return html`<line x1="${x}" x2="${x}" y2="100%"/>`;
  });

  function barView({ timeline, about, start, end, kind, label }: Bar, lane: number): Html {
    const from = offset(start);
    const to = offset(end);
    const owner = timeline === root ? "" : `${nameOf(timeline)} · `;
    const tip = `${owner}${label} · ${formatDuration(end - start)}, from ${formatDuration(from)}`;
    const place = html`x="${percent(from, extent)}" width="${percent(Math.max(to - from, extent / 1e6), extent)}"`;
    const box = html`${place} y="${lane * LANE_PX + 2}" height="${LANE_PX - 4}"`;
    const name = to - from > extent * NAMED_SHARE && html`<svg ${box}><text x="4" y="12">${label}</text></svg>`;
    const dot = kind === "compaction" && compactionDot(percent(from, extent), (lane + 0.5) * LANE_PX);
    return mark(anchor(timeline, about), tip, [html`<rect class="${kind}" ${box}/>`, name, dot]);
  }

  const kinds = new Set<string>();
  function row(label: string, lanes: Bar[][]): Row[] {
    for (const bar of lanes.flat()) kinds.add(bar.kind);
    const bars = lanes.map((lane, index) => lane.map((bar) => barView(bar, index)));
    const drawing = html`<svg class="lanes" height="${lanes.length * LANE_PX}">${breaks}${bars}</svg>`;
    return lanes.length > 0 ? [{ label, drawing }] : [];
  }

  const rows = [
    ...row("Model", modelLanes([root])),
    ...row("Tools", pack(barsOf([root], callActivity))),
    ...shareRows(timelines.slice(1)).flatMap((children) =>
      row(`↳ ${nameOf(children[0])}`, [...modelLanes(children), ...pack(barsOf(children, callActivity))]),
    ),
  ];
  const legend = Object.fromEntries(Object.entries(LEGEND).filter(([kind]) => kinds.has(kind)));
  return figure("Timeline", legend, rows, { unit: "ms", extent });
}

function nameOf(child: SessionTimeline | undefined): string {
  return child?.session?.direct ? "app" : (child?.agent ?? "subagent");
}

/** Compactions have a lane of their own, where no request covers them. */
function modelLanes(timelines: SessionTimeline[]): Bar[][] {
  const bars = barsOf(timelines, modelActivity);
  const compactions = bars.filter(({ kind }) => kind === "compaction");
  return [bars.filter(({ kind }) => kind !== "compaction"), ...(compactions.length > 0 ? [compactions] : [])];
}

function barsOf(timelines: SessionTimeline[], activity: (timeline: SessionTimeline) => Activity[]): Bar[] {
  return timelines.flatMap((timeline) => activity(timeline).map((one) => ({ ...one, timeline })));
}

/** Sessions of one agent share a row, unless they ran at once. */
function shareRows(children: SessionTimeline[]): SessionTimeline[][] {
  const life = ({ activePeriods }: SessionTimeline): Period => ({
    start: activePeriods[0]?.start ?? 0,
    end: activePeriods.at(-1)?.end ?? 0,
  });
  return [...new Set(children.map(nameOf))].flatMap((name) => {
    const lives = children
      .filter((child) => nameOf(child) === name)
      .map((timeline) => ({ ...life(timeline), timeline }));
    return pack(lives).map((lane) => lane.map(({ timeline }) => timeline));
  });
}
