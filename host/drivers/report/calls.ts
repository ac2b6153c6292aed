import type { CallBlock } from "../../core/model.ts";
import type { CallEntry, Period, TimelineCall, TimelineTurn } from "./timeline.ts";

/** Gathers the entries about each call. Some come before the reply that makes the call, and some have no reply. */
export interface CallIndex {
  readonly all: TimelineCall[];
  take(entry: CallEntry): void;
  /** The call that a reply makes. */
  claim(block: CallBlock, turn: TimelineTurn): TimelineCall;
  /** Gives the calls that no reply has claimed, and frees their ids. */
  sweep(): TimelineCall[];
  /** Ends, at this time, the period of every call that is still under way. */
  suspend(at: number): void;
}

export function createCallIndex(): CallIndex {
  const all: TimelineCall[] = [];
  const byId = new Map<string, TimelineCall>();
  const unclaimed = new Set<TimelineCall>();
  const underWay = new Map<TimelineCall, Period>();

  function find(id: string): TimelineCall {
    const known = byId.get(id);
    if (known) return known;
    // A call that a tool makes has the id of that tool's call, and a number.
    const parent = byId.get(id.replace(/\.\d+$/, ""));
    const call: TimelineCall = {
      id,
      tool: "",
      index: all.length,
      turn: parent?.turn,
      questions: [],
      periods: [],
      nested: [],
    };
    if (parent?.started && !parent.finished) parent.nested.push(call);
    else unclaimed.add(call);
    byId.set(id, call);
    all.push(call);
    return call;
  }

  function end(call: TimelineCall, at: number): void {
    const period = underWay.get(call);
    if (period) period.end = Math.max(period.start, at);
    underWay.delete(call);
  }

  function take(entry: CallEntry): void {
    const call = find(entry.call);
    end(call, entry.at);
    if ("tool" in entry) call.tool = entry.tool;
    if (entry.type === "question") call.questions.push({ asked: entry });
    else if (entry.type === "answer") Object.assign((!entry.live && call.questions.at(-1)) || {}, { answer: entry });
    else Object.assign(call, { [entry.type]: entry });
    if (entry.type !== "started" && entry.type !== "question") return;
    const period = { start: entry.at, end: entry.at, waiting: entry.type === "question" };
    call.periods.push(period);
    underWay.set(call, period);
  }

  return {
    all,
    take,
    claim(block, turn) {
      const call = find(block.id);
      unclaimed.delete(call);
      return Object.assign(call, { block, turn, tool: call.tool || block.name });
    },
    sweep() {
      const lost = [...unclaimed];
      for (const call of lost) byId.delete(call.id);
      unclaimed.clear();
      return lost;
    },
    suspend(at) {
      for (const call of underWay.keys()) end(call, at);
    },
  };
}
