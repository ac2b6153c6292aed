import { setTimeout as sleep } from "node:timers/promises";
import { fieldsOf } from "../../../base/data.ts";
import { messageOf } from "../../../base/errors.ts";
import { type JsonObject, stringifyJson } from "../../../base/json.ts";
import { HAND_OVER } from "../../../core/hand-over.ts";
import type { CallContext, NeedsInput } from "../../../core/tool.ts";
import { refusalCode, UnavailableError } from "../connect/connection.ts";
import { aboutServer, type ServerContext } from "../server-context.ts";
import { rootsOf, toQuestion, toReply } from "./questions.ts";
import type { Answered, RequestSender } from "./sender.ts";
import { startCallTimeout } from "./timeout.ts";

const POLL_MS = { least: 50, usual: 1000, most: 30_000 };
const MAX_FAILURES_IN_ROW = 5;
const TASK_NOT_FOUND = -32602;

/** The question that a task has asked. It is stored in the session's log, so it is plain JSON, and has a version. */
interface TaskQuestion {
  version: 1;
  taskId: string;
  key: string;
  /** The keys that have been answered, which a server may go on listing. */
  answered: string[];
}

class TaskLost extends Error {}

interface TaskDeps {
  serverContext: ServerContext;
  sender: RequestSender;
  cancel(taskId: string): Promise<void>;
}

/** Polls a task until it ends or asks a question. It gives nothing if the server no longer knows the task. */
export async function followTask(
  taskId: string,
  context: CallContext,
  { serverContext, sender, cancel }: TaskDeps,
): Promise<Answered | NeedsInput | undefined> {
  const fail = (predicate: string) => new Error(aboutServer(serverContext, predicate));
  const { server, deps } = serverContext;
  const timeout = startCallTimeout(server.callTimeout, context.signal);
  const { signal } = timeout;
  const asked =
    fieldsOf(context.resumed?.state).taskId === taskId ? (context.resumed?.state as TaskQuestion) : undefined;
  const answered = [...(asked?.answered ?? [])];

  /** A task's requests may all be repeated. */
  async function send(method: string, params: JsonObject = {}): Promise<Answered> {
    for (let failures = 1; ; failures++) {
      timeout.tick();
      try {
        const request = { method, params: { taskId, ...params } };
        const outcome = await sender.request(request, { ...context, signal, resumed: undefined });
        if ("question" in outcome) throw fail(`answered ${method} with a question.`);
        return outcome;
      } catch (error) {
        const code = refusalCode(error);
        if (method === "tasks/get" && code === TASK_NOT_FOUND) throw new TaskLost();
        if (error instanceof UnavailableError || code === TASK_NOT_FOUND || failures === MAX_FAILURES_IN_ROW)
          throw error;
        await sleep(Math.min(100 * 3 ** failures, server.callTimeout / 2), undefined, { signal });
      }
    }
  }

  async function answerRequests(requests: JsonObject): Promise<NeedsInput | undefined> {
    for (const [key, request] of Object.entries(requests).filter(([key]) => !answered.includes(key))) {
      const { method, params } = fieldsOf(request);
      let response: JsonObject = rootsOf(server);
      if (method === "elicitation/create") {
        const question = toQuestion(server.name, fieldsOf(params));
        const state: TaskQuestion = { version: 1, taskId, key, answered };
        if (!context.resumed || asked?.key !== key) return { question, state };
        response = toReply(question, context.resumed.answer);
      } else if (method !== "roots/list") throw fail(`asked for ${method}, which maitre does not offer.`);
      await send("tasks/update", { inputResponses: { [key]: response } });
      answered.push(key);
    }
  }

  async function poll(): Promise<Answered | NeedsInput> {
    for (let shown: unknown; ; ) {
      const { result: task, link } = await send("tasks/get");
      if (["completed", "failed", "cancelled"].includes(String(task.status)))
        return { result: resultOf(task, serverContext), link };
      const status = typeof task.statusMessage === "string" ? task.statusMessage : "Running as a task";
      if (status !== shown) context.progress({ message: deps.mask(status) });
      shown = status;
      const before = answered.length;
      const question = await answerRequests(fieldsOf(task.inputRequests));
      if (question) return question;
      if (answered.length > before) continue;
      const wanted = Math.max(
        typeof task.pollIntervalMs === "number" ? task.pollIntervalMs : POLL_MS.usual,
        POLL_MS.least,
      );
      timeout.tick();
      await sleep(Math.min(wanted, POLL_MS.most, server.callTimeout / 2), undefined, { signal });
    }
  }

  try {
    return await poll();
  } catch (error) {
    if (error instanceof TaskLost) return undefined;
    if (error instanceof UnavailableError) throw error;
    // After a hand-over the next process goes on with the task.
    if (context.signal.reason !== HAND_OVER) await cancel(taskId);
    context.signal.throwIfAborted();
    const expired = timeout.expired();
    const why = expired ? fail(`${expired}. The limit is the server's \`callTimeout\`.`) : error;
    throw new Error(`${messageOf(why)}\nThe server was asked to cancel the task ${taskId}. It may have had effects.`);
  } finally {
    timeout.stop();
  }
}

function resultOf({ status, result, error, statusMessage }: JsonObject, serverContext: ServerContext): JsonObject {
  if (status === "completed") return fieldsOf(result);
  const { message, data } = fieldsOf(error);
  const said = message ?? statusMessage;
  const detail = data === undefined ? "" : `\n${stringifyJson(data)}`;
  const ended = `ran the call as a task, which ${status === "failed" ? "failed" : "was cancelled"}`;
  const text = aboutServer(serverContext, `${ended}${said ? `: ${said}` : "."}${detail}\nIt may have had effects.`);
  return { isError: true, content: [{ type: "text", text }] };
}
