import { hasFailed, type Period, type SessionTimeline, type TimelineCall, type TimelineItem } from "./timeline.ts";

/** Something that took time. `about` is the item or call that tells of it. */
export interface Activity extends Period {
  kind: "model" | "retry" | "backoff" | "compaction" | "tool" | "failed" | "waiting" | "agent";
  label: string;
  about: TimelineItem | TimelineCall;
}

/** A session's requests, and the waits between its retries. */
export function modelActivity({ items, activePeriods }: SessionTimeline): Activity[] {
  return items.flatMap((about): Activity[] => {
    const until = (end: number, ms: number, kind: Activity["kind"], label: string) => [
      { start: end - ms, end, kind, label, about },
    ];
    switch (about.type) {
      case "turn":
        return until(about.reply.at, about.reply.ms, "model", `Turn ${about.number}`);
      case "compaction":
        return until(about.at, about.ms, "compaction", "Compaction");
      case "stop":
        return about.request ? until(about.at, about.request.ms, "retry", "Failed request") : [];
      case "retry": {
        // An interrupt cuts the wait short.
        const stopped = activePeriods.find(({ end }) => end >= about.at)?.end ?? about.at;
        const end = Math.min(about.at + about.delayMs, stopped);
        const wait = end > about.at ? until(end, end - about.at, "backoff", "Wait before a retry") : [];
        return [...until(about.at, about.ms, "retry", "Failed request"), ...wait];
      }
      default:
        return [];
    }
  });
}

export function callActivity({ calls }: SessionTimeline): Activity[] {
  return calls.flatMap((call) =>
    call.periods.map(({ start, end, waiting }): Activity => {
      const kind = waiting ? "waiting" : kindOf(call);
      const name = call.child?.agent ? `${call.tool}: ${call.child.agent}` : call.tool;
      return { start, end, kind, label: waiting ? `Waiting for an answer: ${name}` : name, about: call };
    }),
  );
}

function kindOf(call: TimelineCall): Activity["kind"] {
  if (call.child && !call.child.session?.direct) return "agent";
  return hasFailed(call) ? "failed" : "tool";
}

/** Puts each thing in the first lane where it overlaps nothing. */
export function pack<Thing extends Period>(things: Thing[]): Thing[][] {
  const lanes: Thing[][] = [];
  for (const thing of things.toSorted((a, b) => a.start - b.start)) {
    const free = lanes.find((lane) => (lane.at(-1)?.end ?? 0) <= thing.start);
    if (free) free.push(thing);
    else lanes.push([thing]);
  }
  return lanes;
}
