import { ApplicationFailure, WorkflowFailedError } from "@temporalio/client";
import type { Config } from "../../../../config/types.ts";
import type { Tasks } from "../../../adapters/store/postgres/tasks.ts";
import { unlessAborted } from "../../../base/abort.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import type { RunResult } from "../../../core/events.ts";
import type { TaskRequest } from "./activity.ts";
import { openQueue, type SubmitOptions } from "./queue.ts";
import { rootCause } from "./settings.ts";

export interface Submitter {
  /** Has a worker do a task, or waits for the one that is at it already. An abort ends the task there too. */
  run(request: TaskRequest, signal: AbortSignal): Promise<RunResult>;
  readonly hasWorkers: boolean;
  close(): Promise<void>;
}

export async function openSubmitter(
  options: SubmitOptions,
  env: Config["env"],
  tasks: Tasks<TaskRequest>,
): Promise<Submitter> {
  const queue = await openQueue(options, env);

  async function execute(session: string, signal: AbortSignal): Promise<void> {
    const handle = await queue.start(session, { version: 1, session });
    if (!(await unlessAborted(handle.result(), signal))) await queue.terminate(session, "The batch was interrupted.");
  }

  async function obtain(request: TaskRequest, signal: AbortSignal): Promise<RunResult | undefined> {
    const { session, id } = request.task;
    // Workflows outlive a batch that is killed. What they have left stands, unless it may have been mended since.
    const left = (await tasks.read(session))?.result;
    if (left && left.stop !== "waiting" && left.stop !== "server_failed") return left;
    await tasks.post(session, request);
    await execute(session, signal).catch((error: unknown) => {
      if (!signal.aborted) throw failureOf(id, error);
    });
    return (await tasks.read(session))?.result;
  }

  return {
    hasWorkers: queue.hasWorkers,
    async run(request, signal) {
      const result = await obtain(request, signal);
      signal.throwIfAborted();
      if (!result) throw new Error(`The workflow of task ${request.task.id} ended, but left no result.`);
      await tasks.remove(request.task.session);
      return result;
    },
    close: queue.close,
  };
}

function failureOf(id: string | number, error: unknown): Error {
  const cause = rootCause(error);
  const what = error instanceof WorkflowFailedError ? "failed on Temporal" : "got no answer from Temporal";
  const isUsage = cause instanceof ApplicationFailure && cause.type === "UsageError";
  return new (isUsage ? UsageError : Error)(`Task ${id} ${what}: ${messageOf(cause)}`);
}
