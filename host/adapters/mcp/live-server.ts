import { randomUUID } from "node:crypto";
import { childController } from "../../base/abort.ts";
import { formatDuration } from "../../base/duration.ts";
import { messageOf } from "../../base/errors.ts";
import { startTimer, withTimeout } from "../../base/timer.ts";
import { createLegacyElicitationRouter, type LegacyElicitationRouter } from "./call/legacy-elicitation.ts";
import { createLogRouter, type LogRouter } from "./call/log-messages.ts";
import { type Connection, LostError, RpcError, StartError } from "./connect/connection.ts";
import { connect } from "./connect/index.ts";
import { readManifest, type ServerManifest } from "./manifest.ts";
import { type ServerContext, warn } from "./server-context.ts";
import type { StderrTail } from "./stderr-tail.ts";
import { createSubscriptions, type Subscriptions } from "./subscriptions.ts";

/** When the user is told which server is being waited for. */
const SLOW_START_MS = 5000;
/** A server may announce a change while it is being listed, and a few do so every time. */
const MAX_RELISTS = 3;

export const OPTIONAL_HINT = "To go on without it, set `optional: true`.";

/** A running server, from its start until it crashes or is closed. A restart makes a new one. */
export interface LiveServer {
  /** Unique to this start, across processes too. */
  id: string;
  connection: Connection;
  elicitationRouter: LegacyElicitationRouter;
  logRouter: LogRouter;
  subscriptions: Subscriptions;
  /** How it was lost, with the end of its stderr, if it has been. */
  loss(): string | undefined;
  /** Its tools as of now, listed again if it has announced a change. The same object until then. */
  manifest(): Promise<ServerManifest>;
}

/** Connects and lists the tools, within `startTimeout`. A failure leaves nothing running. */
export async function startServer(
  serverContext: ServerContext,
  tail: StderrTail,
  stop: AbortSignal,
  onLost: (cause: string) => void,
): Promise<LiveServer> {
  const deadline = startDeadline(serverContext, stop);
  const elicitationRouter = createLegacyElicitationRouter(serverContext);
  const logRouter = createLogRouter();
  let subscriptions: Subscriptions | undefined;
  let connection: Connection | undefined;
  let started = false;
  let stale = false;
  let loss: string | undefined;
  try {
    connection = await connect({
      serverContext,
      signal: deadline.signal,
      onOutput: tail.add,
      onQuestion: elicitationRouter.route,
      onToolsChanged: () => {
        stale = true;
        serverContext.deps.onToolsChanged?.();
      },
      onNotification(method, params) {
        if (method === "notifications/message") logRouter.route(params);
        else if (method === "notifications/resources/updated") subscriptions?.route(String(params.uri));
        else if (method.endsWith("/list_changed")) serverContext.deps.onToolsChanged?.();
      },
      onLost(cause) {
        if (!started) return;
        loss ??= `${cause}.${tail.quote()}`;
        onLost(cause);
      },
    });
    const live = connection;
    subscriptions = createSubscriptions(live.subscribe);
    stale = false;
    let manifest = Promise.resolve(await readManifest(live, serverContext, deadline.signal));
    started = true;

    const refresh = async (known: ServerManifest): Promise<ServerManifest> => {
      let newest = known;
      for (let round = 0; stale && round < MAX_RELISTS; round++) {
        stale = false;
        newest = await relist(live, serverContext, newest);
      }
      return newest;
    };
    return {
      id: randomUUID(),
      connection,
      elicitationRouter,
      logRouter,
      subscriptions,
      loss: () => loss,
      manifest() {
        if (stale) manifest = manifest.then(refresh);
        return manifest;
      },
    };
  } catch (error) {
    const cause = deadline.signal.aborted ? deadline.signal.reason : error;
    await connection?.close();
    throw cause;
  } finally {
    deadline.clear();
  }
}

async function relist(
  connection: Connection,
  serverContext: ServerContext,
  known: ServerManifest,
): Promise<ServerManifest> {
  try {
    const manifest = await withTimeout(serverContext.server.startTimeout, (signal) =>
      readManifest(connection, serverContext, signal),
    );
    return JSON.stringify(manifest) === JSON.stringify(known) ? known : manifest;
  } catch (error) {
    if (!(error instanceof LostError))
      warn(serverContext, `changed its tools, but did not list them: ${messageOf(error)}`);
    return known;
  }
}

function startDeadline(serverContext: ServerContext, stop: AbortSignal): { signal: AbortSignal; clear(): void } {
  const limit = formatDuration(serverContext.server.startTimeout);
  const late = new StartError(
    `it did not answer within ${limit}`,
    "If it is only slow, raise its `startTimeout`. Otherwise check that it is an MCP server, on this transport.",
  );
  const controller = childController(stop);
  const timers = [
    startTimer(serverContext.server.startTimeout, () => controller.abort(late)),
    startTimer(SLOW_START_MS, () => warn(serverContext, `is still starting. Waiting up to ${limit} for it.`)),
  ];
  return {
    signal: controller.signal,
    clear() {
      for (const timer of timers) timer.clear();
      controller.release();
    },
  };
}

/** Why a start failed, with the end of the server's stderr and the next step. */
export function describeFailure(error: unknown, { server, sandbox }: ServerContext, tail: StderrTail): string {
  const cause = error instanceof RpcError ? `it answered with an error: ${error.message}` : messageOf(error);
  const steps = [
    error instanceof StartError ? error.next : "",
    server.protocol !== "auto" && server.transport.type === "stdio"
      ? `It was held to \`protocol: ${server.protocol}\`.`
      : "",
    server.sandbox ? "It was sandboxed: look at `sandbox.write`, `sandbox.hide` and `sandbox.network`." : "",
    sandbox?.isReadOnly() ? "In plan mode and under --read-only, it cannot write in the workspace." : "",
    server.optional ? "" : OPTIONAL_HINT,
  ];
  return `${cause.slice(0, 2000).replace(/\.$/, "")}.${tail.quote()}\n${steps.filter(Boolean).join(" ")}`.trimEnd();
}
