import type { Entry, EntryOf } from "../../core/entries.ts";
import type { CallBlock } from "../../core/model.ts";
import type { Spend } from "../../core/usage.ts";

/** One session's entries, arranged for a reader. */
export interface SessionTimeline {
  id: string;
  session?: EntryOf<"session">;
  agent?: string;
  /** In the order that they happened. */
  items: TimelineItem[];
  turns: TimelineTurn[];
  /** At every depth of this session, but not its subagents'. */
  calls: TimelineCall[];
  /** The periods in which a process was running it. */
  activePeriods: Period[];
  /** How its last run ended. Absent while that runs, or after a crash. */
  stop?: EntryOf<"stop">;
  /** Why its log could not be read to the end. */
  damage?: string;
  /** Its log is so large that each longer text was cut to this many bytes. */
  cutTo?: number;
  /** Its log is so long that this is only one part. `turns` and `spend` are those of the whole, and so is `stop` above. */
  part?: { number: number; of: number; turns: number; spend: Spend };
}

export type TimelineItem =
  | TimelineTurn
  | EntryOf<"input" | "retry" | "compaction" | "settings" | "grant" | "stop">
  /** A run began without a new message. `crashed` says that the one before it never stopped. */
  | { type: "resumed"; crashed: boolean; at: number }
  /** Calls that began while a reply streamed, which then never arrived. */
  | { type: "lost"; calls: TimelineCall[] };

export interface Period {
  start: number;
  end: number;
}

export interface TimelineTurn {
  type: "turn";
  number: number;
  reply: EntryOf<"reply">;
  /** Why this request followed the one before. */
  why: Cause[];
  calls: TimelineCall[];
  /** What it took to get here: failed requests, and a summary. */
  overhead: Spend;
}

export interface Cause {
  kind: "prompt" | "results" | "retry" | "compaction" | "cut" | "hook" | "other";
  text: string;
}

export interface TimelineCall {
  id: string;
  tool: string;
  /** With the session's id, it names the call on the page. A call's own id may be used again after a lost reply. */
  index: number;
  turn?: TimelineTurn;
  block?: CallBlock;
  decision?: EntryOf<"decision">;
  started?: EntryOf<"started">;
  finished?: EntryOf<"finished">;
  questions: { asked: EntryOf<"question">; answer?: EntryOf<"answer"> }[];
  /** When it ran, and when it waited for an answer. */
  periods: (Period & { waiting: boolean })[];
  nested: TimelineCall[];
  /** The text of a result that the model saw only a part of. */
  whole?: string;
  /** Even `whole` lacks its middle, since the page would be too large. */
  clipped?: boolean;
  child?: SessionTimeline;
  /** The session of a subagent for which the page has no room. */
  childLeftOut?: string;
  /** What it cost to send the result to the model, in this and every later request. */
  resultCost?: ResultCost;
}

export interface ResultCost {
  tokens: number;
  requests: number;
  cost: number | null;
}

export type CallEntry = Extract<Entry, { call: string }>;

/** A session's timeline, and those of its subagents at every depth. */
export function withSubagents(timeline: SessionTimeline): SessionTimeline[] {
  return [timeline, ...timeline.calls.flatMap((call) => (call.child ? withSubagents(call.child) : []))];
}

export function runningTime({ periods }: TimelineCall): number {
  return periods.reduce((sum, { start, end, waiting }) => (waiting ? sum : sum + end - start), 0);
}

export function hasFailed({ finished }: TimelineCall): boolean {
  return finished !== undefined && finished.status !== "ok";
}
