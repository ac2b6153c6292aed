import type { Event, RunResult } from "../core/events.ts";
import type { State } from "../core/state.ts";
import { openHooks } from "./create-scope.ts";
import type { Runtime } from "./runtime.ts";

/** The questions that a run has stopped on for the first time. */
export function newlyWaiting(state: State, { pending }: RunResult): RunResult["pending"] {
  return pending.filter(({ call }) => state.calls.get(call)?.waitsSince === state.run.stop?.seq);
}

/** Runs the `question` hooks for each of these, and gives their warnings. */
export async function announceQuestions(
  runtime: Runtime,
  session: string,
  state: State,
  pending: RunResult["pending"],
): Promise<Event[]> {
  const { config, mask, closing } = runtime;
  if (config.hooks.question.length === 0) return [];
  const hooks = openHooks(runtime);
  const url = sessionLink(config, session) ?? null;
  const about = { url, title: state.session?.title ?? "", user: state.run.flags.user ?? null };
  const warnings: Event[] = [];
  for (const waiting of pending) {
    for (const hook of hooks) {
      const outcome = await hook.consult({ event: "question", session, details: { ...about, ...waiting } }, closing);
      if (outcome?.warning) warnings.push({ type: "warning", message: mask(outcome.warning) });
    }
  }
  return warnings;
}

/** A session's address on the service's page, if that is known. */
export function sessionLink({ publicUrl }: Runtime["config"], session: string): string | undefined {
  return publicUrl && `${publicUrl.replace(/\/+$/, "")}/#/sessions/${session}`;
}
