import { count } from "../../base/units.ts";
import type { Entry, EntryOf, InputEntry } from "../../core/entries.ts";
import { sumSpend } from "../../core/usage.ts";
import { type CallIndex, createCallIndex } from "./calls.ts";
import type { Cause, SessionTimeline, TimelineItem, TimelineTurn } from "./timeline.ts";

/** Arranges one session's entries as turns with their calls, and what came between them. */
export function buildTimeline(id: string, entries: Entry[], turnsBefore: number): SessionTimeline {
  const callIndex = createCallIndex();
  const timeline: SessionTimeline = { id, items: [], turns: [], calls: callIndex.all, activePeriods: [] };
  const sweep = () => {
    const calls = callIndex.sweep();
    if (calls.length > 0) timeline.items.push({ type: "lost", calls });
  };
  const suspend = () => {
    callIndex.suspend(timeline.activePeriods.at(-1)?.end ?? 0);
    sweep();
  };

  let lastRun: EntryOf<"run"> | undefined;
  for (const entry of entries) {
    if (entry.type === "task") continue;
    if (entry.type === "run" || entry.type === "stop" || entry.type === "retry") sweep();
    if (entry.type === "run") {
      suspend();
      beginPeriod(timeline, entry, lastRun);
      lastRun = entry;
    } else if (entry.type === "session") timeline.session = entry;
    else if (entry.type === "reply") addTurn(timeline, entry, callIndex, turnsBefore);
    else if ("call" in entry) callIndex.take(entry);
    else if (entry.type !== "mode" && entry.type !== "flow") timeline.items.push(entry);

    if (entry.type === "input" && entry.source === "user") forgetResume(timeline);
    extendPeriod(timeline, entry);
    if (entry.type === "stop") timeline.stop = entry;
  }
  suspend();
  return timeline;
}

function beginPeriod(timeline: SessionTimeline, { at, flags, site }: EntryOf<"run">, last?: EntryOf<"run">): void {
  // A server that leaves a run for a worker logs it with no site, and the worker logs it again with its own.
  const isTakenUp = last?.caller && !last.site && site && !timeline.stop;
  if (last && !isTakenUp) timeline.items.push({ type: "resumed", crashed: !timeline.stop, at });
  timeline.activePeriods.push({ start: at, end: at });
  timeline.agent = flags.agent;
  timeline.stop = undefined;
}

function extendPeriod({ activePeriods, stop }: SessionTimeline, entry: Entry): void {
  const opened = activePeriods.at(-1);
  if (opened && !stop) opened.end = Math.max(opened.end, entry.at);
  // A compaction can also be asked for between two runs.
  else if (entry.type === "compaction") activePeriods.push({ start: entry.at - entry.ms, end: entry.at });
}

/** Removes the "resumed" marker of a run that turns out to begin with a new message. */
function forgetResume({ items }: SessionTimeline): void {
  const index = items.findLastIndex(({ type }) => type === "resumed" || type === "turn" || type === "stop");
  const item = items[index];
  if (item?.type === "resumed" && !item.crashed) items.splice(index, 1);
}

function addTurn(
  { items, turns }: SessionTimeline,
  reply: EntryOf<"reply">,
  callIndex: CallIndex,
  before: number,
): void {
  const previous = turns.at(-1);
  const between = items.slice(previous ? items.lastIndexOf(previous) + 1 : 0);
  const overhead = sumSpend(between.map((item) => ("spend" in item ? item.spend : undefined)));
  const why = causesOf(previous, between);
  const turn: TimelineTurn = { type: "turn", number: before + turns.length + 1, reply, why, calls: [], overhead };
  turn.calls = reply.blocks.filter((block) => block.type === "call").map((block) => callIndex.claim(block, turn));
  items.push(turn);
  turns.push(turn);
}

const INPUTS: Record<InputEntry["source"], Cause | undefined> = {
  user: { kind: "prompt", text: "prompt" },
  hook: { kind: "hook", text: "hook" },
  stuck: { kind: "other", text: "repeated calls" },
  note: { kind: "other", text: "note" },
  memory: undefined,
  permissions: undefined,
  dropped: undefined,
  // The page already marks the previous reply as cut off.
  cut: undefined,
};

const STOPS: Partial<Record<TimelineTurn["reply"]["stop"], Cause>> = {
  cut: { kind: "cut", text: "cut reply" },
  window: { kind: "cut", text: "cut reply" },
  interrupted: { kind: "cut", text: "interrupted reply" },
  pause: { kind: "other", text: "paused reply" },
};

/** Why a request was made, given the turn before it and all that happened in between. */
function causesOf(previous: TimelineTurn | undefined, between: TimelineItem[]): Cause[] {
  const results = previous?.calls.length ?? 0;
  const retries = between.filter((item) => item.type === "retry").length;
  const causes: (Cause | undefined)[] = [
    previous && STOPS[previous.reply.stop],
    results > 0 ? { kind: "results", text: count(results, "tool result") } : undefined,
    ...between.map(causeOf),
    retries > 0 ? { kind: "retry", text: retries === 1 ? "retry" : `${retries} retries` } : undefined,
  ];
  return [...new Map(causes.filter((cause) => cause !== undefined).map((cause) => [cause.text, cause])).values()];
}

function causeOf(item: TimelineItem): Cause | undefined {
  if (item.type === "input") return INPUTS[item.source];
  if (item.type === "compaction") return { kind: "compaction", text: "compaction" };
  if (item.type === "resumed") return { kind: "other", text: "resume" };
  return item.type === "retry" && item.fallback ? { kind: "retry", text: "fallback" } : undefined;
}
