import type { RunResult } from "../../core/events.ts";

/** Why a run ended short of its answer, for someone who does not see its stderr. */
export function describeStop({ stop, session, error }: RunResult, link?: string): string {
  if (stop === "waiting" && link)
    return `The agent waits for an answer. Give it at ${link}, where the run then goes on.`;
  if (stop === "waiting") return `The agent waits for an answer. To give it, run: maitre approve ${session}`;
  return `The agent stopped before it was done (${stop}). ${error ?? ""}`.trimEnd();
}
