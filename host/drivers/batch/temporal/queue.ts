import {
  Client,
  Connection,
  defaultGrpcRetryOptions,
  makeGrpcRetryInterceptor,
  WorkflowFailedError,
  type WorkflowHandle,
} from "@temporalio/client";
import type { Config } from "../../../../config/types.ts";
import { childController } from "../../../base/abort.ts";
import { messageOf } from "../../../base/errors.ts";
import { connect, rootCause, type TemporalOptions } from "./settings.ts";
import type { BatchTicket, maitreTask, ServiceTicket } from "./workflow.ts";

const ACTIVITY_QUEUE = 2;
const CONNECT_MS = 20_000;
const TERMINATE_MS = 5000;

export interface SubmitOptions extends TemporalOptions {
  heartbeatTimeout: number;
}

/** A task queue, for the side that gives it work. */
export interface Queue {
  readonly hasWorkers: boolean;
  /** Starts a workflow, or finds the one with this id that is under way. */
  start(id: string, ticket: BatchTicket | ServiceTicket): Promise<WorkflowHandle<typeof maitreTask>>;
  /** Waits for its end too, and gives the cause if it has failed. It throws only if Temporal does not answer. */
  perform(id: string, ticket: BatchTicket | ServiceTicket): Promise<string | undefined>;
  /** Unlike a cancellation, this takes effect with no worker, so the next run never finds it half ended. */
  terminate(id: string, reason: string): Promise<void>;
  close(): Promise<void>;
}

export async function openQueue(options: SubmitOptions, env: Config["env"]): Promise<Queue> {
  const { taskQueue, heartbeatTimeout: heartbeatTimeoutMs } = options;
  const closing = childController();
  const { connection, namespace, pollers } = await connect(options, env, async (settings, namespace) => {
    // With no retries, a failure comes at once and names its cause, such as a certificate.
    const probe = Connection.lazy({ ...settings, interceptors: [] });
    const queue = { namespace, taskQueue: { name: taskQueue }, taskQueueType: ACTIVITY_QUEUE };
    const { pollers } = await probe
      .withDeadline(Date.now() + CONNECT_MS, () => probe.workflowService.describeTaskQueue(queue))
      .finally(() => probe.close());
    const interceptors = [retriesUntil(closing.signal)];
    return { connection: Connection.lazy({ ...settings, interceptors }), namespace, pollers };
  });
  const { workflow } = new Client({ connection, namespace });

  const start: Queue["start"] = (workflowId, ticket) =>
    workflow.start<typeof maitreTask>("maitreTask", {
      taskQueue,
      workflowId,
      workflowIdConflictPolicy: "USE_EXISTING",
      args: [{ ...ticket, heartbeatTimeoutMs }],
    });

  return {
    hasWorkers: pollers.length > 0,
    start,
    async perform(id, ticket) {
      try {
        await connection.withAbortSignal(closing.signal, async () => (await start(id, ticket)).result());
        return undefined;
      } catch (error) {
        if (error instanceof WorkflowFailedError) return messageOf(rootCause(error));
        throw new Error(`Temporal does not answer: ${messageOf(rootCause(error))}`);
      }
    },
    async terminate(id, reason) {
      await connection.withDeadline(Date.now() + TERMINATE_MS, () => workflow.getHandle(id).terminate(reason));
    },
    close() {
      closing.abort();
      return connection.close();
    },
  };
}

/** The SDK's own retries. One that fell due on a closed connection would throw from its timer, so it goes nowhere. */
function retriesUntil(closing: AbortSignal): ReturnType<typeof makeGrpcRetryInterceptor> {
  const retry = makeGrpcRetryInterceptor(defaultGrpcRetryOptions());
  return (options, nextCall) => {
    let call: ReturnType<typeof nextCall> | undefined;
    const nowhere = { start() {}, sendMessage() {}, halfClose() {} };
    return retry(options, (given) => (call = call && closing.aborted ? { ...call, ...nowhere } : nextCall(given)));
  };
}
