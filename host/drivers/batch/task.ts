import { createHash } from "node:crypto";
import { streamEntries } from "../../adapters/store/sessions.ts";
import { UsageError } from "../../base/errors.ts";
import type { Flags, StopReason } from "../../core/entries.ts";
import type { Event, RunResult } from "../../core/events.ts";
import { fold } from "../../core/fold.ts";
import { newSessionId } from "../../core/session-id.ts";
import type { Host, HostRunOptions } from "../../runtime/api.ts";

/** One row of the input. The id keeps its JSON type, but 7 and "7" name the same task. */
export interface Row {
  id: string | number;
  prompt: string;
  /** Where the rows have no ids: 1 for the first row with this prompt, 2 for the second, and so on. */
  copy?: number;
  /** Its columns by their `fieldKey`, for an output that repeats them. */
  cells?: Record<string, string>;
}

export interface Task extends Row {
  session: string;
  /** How it ended last time, if this is another try. */
  previous?: StopReason;
}

/**
 * How one task is run, here or elsewhere. It is called again for the same task after a crash, and must then carry on.
 * Once the signal aborts it ends soon: with an `interrupted` result, or by throwing. Any other throw halts the batch.
 */
export type RunTask = (task: Task, signal: AbortSignal) => Promise<RunResult>;

/** A row's number changes when rows are added or sorted. So a batch with no ids knows its tasks by their prompts. */
export function newBatchId(numbered: boolean): string {
  return newSessionId() + (numbered ? "-p" : "");
}

export function isByPrompt(batch: string): boolean {
  return batch.endsWith("-p");
}

/** A task's session id. It is derived, so it is found again after a crash, and a changed prompt gets a new session. */
export function sessionOf(batch: string, { id, prompt, copy }: Row): string {
  const hash = createHash("sha256").update(JSON.stringify([String(isByPrompt(batch) ? copy : id), prompt]));
  return `${batch}-${hash.digest("hex").slice(0, 16)}`;
}

export function isFailure(stop: StopReason | undefined): boolean {
  return stop !== undefined && !["completed", "waiting", "interrupted"].includes(stop);
}

/** Does a task on a host, or carries it on. The result counts what every try has spent. */
export async function runTask(
  host: Host,
  { session, prompt, previous }: Task,
  options: Flags & Pick<HostRunOptions, "signal">,
  onEvent?: (event: Event) => void,
): Promise<RunResult> {
  const own = { session, idempotent: true, retryFailed: isFailure(previous), onEvent };
  const result = await host.sessions.start(prompt, { ...options, ...own }).result;
  if (!previous && result.stop !== "error") return result;
  const { run, replies, spend } = await fold(streamEntries(await host.store(), session));
  // An account with no credit would fail every task in turn.
  if (["billing", "usage"].includes(run.stop?.request?.kind ?? "")) throw new UsageError(result.error);
  return { ...result, turns: replies, ...spend };
}
