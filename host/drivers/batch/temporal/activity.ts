import { ApplicationFailure, asyncLocalStorage, Context } from "@temporalio/activity";
import type { Tasks } from "../../../adapters/store/postgres/tasks.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import type { Mask } from "../../../base/secrets.ts";
import type { Flags, StopReason } from "../../../core/entries.ts";
import type { RunResult } from "../../../core/events.ts";
import { HAND_OVER } from "../../../core/hand-over.ts";
import { LogError, SessionError } from "../../../core/log.ts";
import type { Task } from "../task.ts";
import type { Activities, ServiceTicket, Ticket } from "./workflow.ts";

const LONGEST_BEAT_MS = 5000;

/** What a batch leaves in the database for a worker. The ticket's version covers it. */
export interface TaskRequest {
  task: Task;
  flags: Flags;
  /** The batch has a cost limit, so a model whose price is unknown must not be used. */
  needsPrice: boolean;
}

export interface WorkerContext {
  tasks: Tasks<TaskRequest>;
  run(request: TaskRequest, signal: AbortSignal): Promise<RunResult>;
  /** Does a run of a service, and says whether that has ended. */
  serve(ticket: ServiceTicket, signal: AbortSignal): Promise<boolean>;
  mask: Mask;
  warn(message: string): void;
}

/** Orders the tries at a task, also across its workflows, by the clock of Temporal's server. There is none outside a task. */
export function currentAttempt(): number | undefined {
  return asyncLocalStorage.getStore()?.info.currentAttemptScheduledTimestampMs;
}

export function createActivities(worker: WorkerContext): Activities {
  const attempts = new Map<string, AbortController>();
  return {
    async driveSession(ticket) {
      const context = Context.current();
      const beat = setInterval(() => context.heartbeat(), Math.min(ticket.heartbeatTimeoutMs / 4, LONGEST_BEAT_MS));
      const task = ticket.version === 2 ? `${ticket.session} ${ticket.after}` : ticket.session;
      const attempt = asHandOver(context.cancellationSignal);
      // A worker that wakes may be given a task again before it hears that its earlier attempt has timed out.
      attempts.get(task)?.abort(HAND_OVER);
      attempts.set(task, attempt);
      try {
        return await perform(worker, ticket, attempt.signal);
      } catch (error) {
        worker.warn(worker.mask(`Task ${ticket.session}, attempt ${context.info.attempt}: ${messageOf(error)}`));
        throw forHistory(error, worker.mask);
      } finally {
        clearInterval(beat);
        if (attempts.get(task) === attempt) attempts.delete(task);
      }
    },
  };
}

/** Turns any cancellation by Temporal into a hand-over, so that the task can go on elsewhere or later. */
function asHandOver(cancellation: AbortSignal): AbortController {
  const controller = new AbortController();
  if (cancellation.aborted) controller.abort(HAND_OVER);
  cancellation.addEventListener("abort", () => controller.abort(HAND_OVER));
  return controller;
}

async function perform(
  { tasks, run, serve }: WorkerContext,
  ticket: Ticket,
  signal: AbortSignal,
): Promise<StopReason | undefined> {
  const { session } = ticket;
  if (ticket.version > 2) throw new UsageError("The task is from a newer maitre. Upgrade the workers.");
  if (ticket.version === 2) {
    if (await serve(ticket, signal)) return undefined;
    throw ApplicationFailure.retryable("It was handed over.", "Interrupted");
  }
  const posted = await tasks.read(session);
  if (!posted) {
    throw new UsageError("The task is not in the worker's database. Give the batch and its workers the same `state`.");
  }
  if (posted.result) return posted.result.stop;
  const result = await run(posted.request, signal);
  if (result.stop === "interrupted") throw ApplicationFailure.retryable("It was interrupted.", "Interrupted");
  await tasks.answer(session, result, Context.current().info.currentAttemptScheduledTimestampMs);
  return result.stop;
}

/** The error for Temporal's history. Only maitre's own messages go there, since others may quote the conversation. */
function forHistory(error: unknown, mask: Mask): ApplicationFailure {
  if (error instanceof ApplicationFailure) return error;
  if (error instanceof LogError || (error instanceof SessionError && error.code === "in_use")) {
    return ApplicationFailure.retryable(mask(error.message), error.name);
  }
  if (error instanceof UsageError) return ApplicationFailure.nonRetryable(mask(error.message), error.name);
  return ApplicationFailure.retryable("It failed unexpectedly. The worker's output says why.", "Unexpected");
}
