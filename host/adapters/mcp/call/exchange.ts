import { messageOf } from "../../../base/errors.ts";
import { isObject, type JsonObject, stringifyJson } from "../../../base/json.ts";
import { maskValue } from "../../../base/secrets.ts";
import type { CallContext, NeedsInput } from "../../../core/tool.ts";
import { CancelledError, LostError, NotRunError, type RequestOptions, RpcError } from "../connect/connection.ts";
import type { LiveServer } from "../live-server.ts";
import { aboutServer, relayMask, type ServerContext } from "../server-context.ts";
import { sendWithInputRounds } from "./input-rounds.ts";
import { DECLINED, toQuestion } from "./questions.ts";
import { startCallTimeout } from "./timeout.ts";

const URL_VISIT_REQUIRED = -32042;

/** The part of a call's context that a request needs. */
export type Context = Pick<CallContext, "session" | "signal" | "resumed" | "progress" | "ask" | "log">;

/** The context of a request that belongs to no session. Its questions are declined. */
export function outsideSessions(signal: AbortSignal): Context {
  return { session: "", signal, progress() {}, ask: async () => DECLINED };
}

export interface ServerRequest {
  method: string;
  params: JsonObject;
  inputSchema?: JsonObject;
  /** A legacy tool that can only be run as a task. */
  asTask?: boolean;
}

/**
 * One request to a running server, with its time limit, its progress and its questions. It throws an error whose
 * message is for the model and the user, or a `NotRunError`.
 */
export async function exchange(
  { connection, elicitationRouter, logRouter }: LiveServer,
  serverContext: ServerContext,
  { method, params, inputSchema, asTask }: ServerRequest,
  context: Context,
): Promise<{ result: JsonObject } | NeedsInput> {
  const timeout = startCallTimeout(serverContext.server.callTimeout, context.signal);
  const { session, log } = context;
  const mask = relayMask(serverContext);
  const stopLogs = logRouter.follow({ session, log: log && ((message) => log(maskValue(message, mask))) });
  const options: RequestOptions = {
    signal: timeout.signal,
    wantsLogs: log !== undefined,
    inputSchema,
    onProgress({ progress, total, message }) {
      timeout.tick();
      context.progress({ progress, total, message: message && serverContext.deps.mask(message) });
    },
  };

  async function send(extra: JsonObject): Promise<JsonObject> {
    if (!asTask || connection.era === "modern") return connection.request(method, { ...params, ...extra }, options);
    const created = await connection.request(method, { ...params, task: {} }, options);
    if (!isObject(created.task)) return created;
    const task = { taskId: created.task.taskId };
    const cancel = () =>
      connection.request("tasks/cancel", task, { signal: AbortSignal.timeout(1000) }).catch(() => {});
    timeout.signal.addEventListener("abort", cancel);
    return connection.request("tasks/result", task, options);
  }

  try {
    if (connection.era === "modern")
      return await sendWithInputRounds(send, serverContext.server, { ...context, signal: timeout.signal });
    const caller = { session, timeout, ask: context.ask };
    return { result: await elicitationRouter.connect(caller, () => send({})) };
  } catch (error) {
    timeout.stop();
    if (error instanceof NotRunError || context.signal.aborted) throw error;
    const said = error instanceof CancelledError ? `\n${error.message}` : "";
    const what = timeout.expired()
      ? `${timeout.expired()}, so the call was cancelled. It may have had effects. The limit is the server's \`callTimeout\`.${said}`
      : await describe(error, serverContext.server.name, context);
    throw new Error(aboutServer(serverContext, what), { cause: error });
  } finally {
    stopLogs();
    timeout.stop();
  }
}

async function describe(error: unknown, server: string, context: Context): Promise<string> {
  if (error instanceof LostError) {
    return `was lost during the call: ${error.message}. The call may have had effects, and was not repeated. Check before you make it again.`;
  }
  if (!(error instanceof RpcError)) return `failed: ${messageOf(error)}`;
  const visits = error.code === URL_VISIT_REQUIRED && isObject(error.data) ? error.data.elicitations : undefined;
  if (!Array.isArray(visits)) {
    const data = error.data === undefined ? "" : `\n${stringifyJson(error.data)}`;
    return `answered with error ${error.code}: ${error.message}${data}`;
  }
  for (const visit of visits.filter(isObject)) {
    const answer = await context.ask(toQuestion(server, { ...visit, mode: "url" }));
    if (!answer.accept) return `needs the user to visit ${visit.url} first, which was declined. The call did not run.`;
  }
  return "needs the user to finish a step in the browser first, and they have agreed to. The call did not run: make it again when they are done.";
}
