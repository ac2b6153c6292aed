import type { CallContext, NeedsInput } from "../../../core/tool.ts";
import type { LiveServer } from "../live-server.ts";
import { aboutServer, type ServerContext } from "../server-context.ts";
import { outsideSessions, type ServerRequest } from "./exchange.ts";
import type { Answered, RequestSender } from "./sender.ts";

const CANCEL_MS = 1500;

export interface TaskClient {
  /** Calls a tool. If the server runs the call as a task, or did so earlier, it follows that task to its end. */
  call(request: ServerRequest, readOnly: boolean, context: CallContext): Promise<Answered | NeedsInput>;
  cancel(taskId: string): Promise<void>;
}

/** The tasks extension. Each poll is a request of its own, so a task outlasts a connection, and the call is never resent. */
export function createTaskClient(serverContext: ServerContext, sender: RequestSender): TaskClient {
  const fail = (predicate: string) => new Error(aboutServer(serverContext, predicate));

  async function cancel(taskId: string): Promise<void> {
    const context = outsideSessions(AbortSignal.timeout(CANCEL_MS));
    await sender.request({ method: "tasks/cancel", params: { taskId } }, context).catch(() => {});
  }

  async function call(request: ServerRequest, readOnly: boolean, context: CallContext): Promise<Answered | NeedsInput> {
    let taskId = context.task;
    let begunOn: LiveServer | undefined;
    if (taskId === undefined) {
      const outcome = await sender.request(request, context);
      if ("question" in outcome || outcome.result.resultType !== "task") return outcome;
      if (typeof outcome.result.taskId !== "string") throw fail("began a task with no id. It may have had effects.");
      taskId = outcome.result.taskId;
      begunOn = outcome.link;
      await context.keepTask?.(taskId);
    }
    const { followTask } = await import("./follow-task.ts");
    const ended = await followTask(taskId, context, { serverContext, sender, cancel });
    if (ended) return ended;
    if (readOnly && context.task) return call(request, readOnly, { ...context, task: undefined, resumed: undefined });
    const loss = begunOn?.loss();
    const why = loss ? `\nIt was lost while the task ran: ${loss}` : "";
    throw fail(
      `no longer knows the task ${taskId}, so its outcome is unknown. The call was not repeated: check before you make it again.${why}`,
    );
  }

  return { call, cancel };
}
