import { hasFailed, type TimelineCall } from "./timeline.ts";

export interface Problems {
  failed: number;
  denied: number;
}

/** How many of these calls went wrong. One that was denied or not started never ran, so it did not fail. */
export function countProblems(calls: TimelineCall[]): Problems {
  const denied = calls.filter(({ finished }) => finished?.status === "denied").length;
  const started = calls.filter(({ finished }) => finished?.status !== "not_started");
  return { failed: started.filter(hasFailed).length - denied, denied };
}

/** The calls that a script or a subagent made, at every depth. */
export function callsInside({ nested, child }: TimelineCall): TimelineCall[] {
  const made = nested.length > 0 ? nested : (child?.items.flatMap((item) => ("calls" in item ? item.calls : [])) ?? []);
  return made.flatMap((call) => [call, ...callsInside(call)]);
}
