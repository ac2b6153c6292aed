import {
  type Client,
  type ClientOptions,
  LOG_LEVEL_META_KEY,
  METHOD_NOT_FOUND,
  ProtocolError,
  type Transport,
} from "@modelcontextprotocol/client";
import { fieldsOf } from "../../../base/data.ts";
import type { JsonObject } from "../../../base/json.ts";
import { atMost, LONGEST_TIMER_MS, withTimeout } from "../../../base/timer.ts";
import { rootsOf } from "../call/questions.ts";
import { openDebugLog } from "../debug.ts";
import { rejectOnAbort } from "../reject-on-abort.ts";
import {
  type ConnectAttempt,
  type Connection,
  EXIT_WAIT_MS,
  LostError,
  NotRunError,
  type ProtocolEra,
  type RequestOptions,
  RpcError,
} from "./connection.ts";
import { APPS, TASKS } from "./extensions.ts";
import { createLenientClient, sendRequest } from "./lenient/client.ts";
import { lenientTransport, STREAM_BROKE } from "./lenient/transport.ts";

const MODERN_VERSION = "2026-07-28";
/** How long a server may take over a message that it might rightly ignore. */
const OPTIONAL_REPLY_MS = 5000;

/** An SDK transport, with what the SDK lacks for it: noticing a loss, cleaning up, and explaining errors. */
export interface TransportHandle {
  transport: Transport;
  /** Resolves, with the cause, if the other side goes away. */
  lost?: Promise<string>;
  /** Releases what lies under the transport. Only a connection that was made calls it. */
  close?(): Promise<unknown>;
  /** Puts a failed request's error in the user's terms. */
  explain?(error: unknown): unknown;
}

/** Connects with the legacy or the modern protocol. With `probe`, it asks the server which it speaks. */
export async function handshake(
  handle: TransportHandle,
  mode: ProtocolEra | "probe",
  attempt: ConnectAttempt,
): Promise<Connection> {
  const client = createClient(mode, handle.transport, attempt);
  try {
    attempt.signal.throwIfAborted();
    await rejectOnAbort(
      client.connect(lenientTransport(handle.transport), { timeout: LONGEST_TIMER_MS }),
      attempt.signal,
    );
    await rejectOnAbort(askForLogs(client, attempt), attempt.signal);
    await rejectOnAbort(followToolChanges(client, attempt), attempt.signal);
  } catch (error) {
    await handle.transport.close();
    throw translateSdkError(error);
  }

  let ended: string | undefined;
  void handle.lost?.then(async (cause) => {
    if (ended) return;
    ended = cause;
    attempt.onLost(cause);
    await client.close();
  });

  const closed = new Promise<void>((resolve) => (client.onclose = resolve));
  const connection: Connection = {
    era: client.getProtocolEra() ?? "legacy",
    capabilities: client.getServerCapabilities() ?? {},
    instructions: client.getInstructions(),
    sessionless: handle.transport.hasPerRequestStream === true && !handle.transport.sessionId,
    request: (method, params, options) =>
      sendRequest(client, attempt.serverContext, method, withLogLevel(params, client, attempt, options), options).catch(
        async (error: unknown) => {
          const explained = translateSdkError(handle.explain?.(error) ?? error);
          if (!(explained instanceof NotRunError)) throw ended ? new LostError(ended) : explained;
          if (handle.lost) await atMost(EXIT_WAIT_MS, handle.lost);
          throw ended ? new NotRunError(ended) : explained;
        },
      ),
    async subscribe(uri) {
      const timeout = attempt.serverContext.server.startTimeout;
      if (connection.era === "modern") {
        const stream = await client.listen({ resourceSubscriptions: [uri] }, { timeout });
        if (stream.honoredFilter.resourceSubscriptions) return { ended: stream.closed, close: () => stream.close() };
        await stream.close();
        throw new Error("It takes no subscriptions.");
      }
      const send = (method: string) =>
        withTimeout(timeout, (signal) => connection.request(method, { uri }, { signal }));
      await send("resources/subscribe");
      return { ended: closed, close: () => send("resources/unsubscribe") };
    },
    async close() {
      ended ??= "it was closed";
      await handle.close?.();
      await client.close();
    },
  };
  return connection;
}

/** How long to wait for an answer to the probe before trying the legacy handshake. */
export function probeTimeout({ serverContext }: ConnectAttempt): number {
  return Math.min(OPTIONAL_REPLY_MS, serverContext.server.startTimeout / 3);
}

function createClient(mode: ProtocolEra | "probe", transport: Transport, attempt: ConnectAttempt): Client {
  const { server, deps } = attempt.serverContext;
  const offersRoots = server.roots.length > 0;
  const extensions = {
    ...(mode !== "legacy" && { [TASKS]: {} }),
    ...(deps.showsApps && { [APPS]: { mimeTypes: ["text/html;profile=mcp-app"] } }),
  };
  // Over HTTP the probe stays open beside the legacy handshake: see `connectInNewestEra`.
  const probe = { timeoutMs: transport.hasPerRequestStream ? LONGEST_TIMER_MS : probeTimeout(attempt) };
  const options: ClientOptions = {
    capabilities: {
      elicitation: { form: {}, url: {} },
      ...(offersRoots && { roots: {} }),
      ...(Object.keys(extensions).length > 0 && { extensions }),
    },
    versionNegotiation:
      mode === "probe" ? { mode: "auto", probe } : { mode: mode === "legacy" ? mode : { pin: MODERN_VERSION } },
  };
  const client = createLenientClient(options, async ({ method, params = {} }) => {
    if (method === "elicitation/create") return attempt.onQuestion(params);
    if (method === "roots/list" && offersRoots) return rootsOf(server);
    throw new ProtocolError(METHOD_NOT_FOUND, "Method not found");
  });
  client.setNotificationHandler("notifications/tools/list_changed", attempt.onToolsChanged);
  const debug = openDebugLog(attempt.serverContext);
  client.fallbackNotificationHandler = async ({ method, params = {} }) => {
    if (method === "notifications/message") debug?.log(params);
    attempt.onNotification?.(method, params);
  };
  return client;
}

/** A legacy server is asked once for all of its log messages. If it refuses, it works all the same. */
async function askForLogs(client: Client, attempt: ConnectAttempt): Promise<void> {
  const { serverContext } = attempt;
  if (!serverContext.deps.debug || client.getProtocolEra() === "modern") return;
  if (!client.getServerCapabilities()?.logging) return;
  const signal = AbortSignal.timeout(Math.ceil(probeTimeout(attempt)));
  await sendRequest(client, serverContext, "logging/setLevel", { level: "debug" }, { signal }).catch(() => {});
}

/** A modern server is asked with each request. */
function withLogLevel(
  params: JsonObject,
  client: Client,
  { serverContext }: ConnectAttempt,
  { wantsLogs }: RequestOptions,
): JsonObject {
  if (!(serverContext.deps.debug || wantsLogs) || client.getProtocolEra() !== "modern") return params;
  return { ...params, _meta: { ...fieldsOf(params._meta), [LOG_LEVEL_META_KEY]: "debug" } };
}

/** A modern server tells of changes only on a stream that the client opens, and opens again for as long as it fails. */
async function followToolChanges(client: Client, attempt: ConnectAttempt): Promise<boolean> {
  const { tools, resources, prompts } = client.getServerCapabilities() ?? {};
  // Only a client that maitre serves keeps the other lists.
  const isServed = attempt.serverContext.deps.onToolsChanged !== undefined;
  const filter = {
    ...(tools?.listChanged && { toolsListChanged: true }),
    ...(isServed && resources?.listChanged && { resourcesListChanged: true }),
    ...(isServed && prompts?.listChanged && { promptsListChanged: true }),
  };
  if (client.getProtocolEra() !== "modern" || Object.keys(filter).length === 0) return false;
  const again = async () => {
    // The tools may have changed while no stream was open.
    if (client.transport && (await followToolChanges(client, attempt))) attempt.onToolsChanged();
  };
  const later = () => void setTimeout(again, OPTIONAL_REPLY_MS).unref();
  try {
    const stream = await client.listen(filter, { timeout: OPTIONAL_REPLY_MS });
    void stream.closed.then(later);
    return true;
  } catch (error) {
    if (!(error instanceof ProtocolError)) later();
    return false;
  }
}

function translateSdkError(error: unknown): unknown {
  if (!(error instanceof ProtocolError)) return error;
  return error.code === STREAM_BROKE ? new LostError(error.message) : new RpcError(error);
}
