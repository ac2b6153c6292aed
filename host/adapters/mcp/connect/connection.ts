import type { JsonObject } from "../../../base/json.ts";
import type { Progress } from "../../../core/tool.ts";
import type { ServerContext } from "../server-context.ts";

/** The largest message that a server may send. V8 cannot hold a string of twice this size. */
export const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;
export const TOO_LARGE = `it sent a message of more than ${MAX_MESSAGE_BYTES / 1024 / 1024} MB`;

/** After a broken pipe, how long to wait for the process to exit, since its exit code says more. */
export const EXIT_WAIT_MS = 500;

/**
 * MCP's versions fall in two families, which its SDK calls eras. `legacy` ones open with `initialize` and keep a
 * session. `modern` ones, from 2026-07-28 on, are stateless, and a client detects them with a probe: `server/discover`.
 */
export type ProtocolEra = "legacy" | "modern";

/** A server after its handshake, whatever the transport and the era. */
export interface Connection {
  era: ProtocolEra;
  capabilities: JsonObject;
  instructions?: string;
  /** It is HTTP with no session, so nothing that the server holds ends with this connection. */
  sessionless: boolean;
  /** Gives the result as the server sent it, unchecked. */
  request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject>;
  /** Asks to be told when a resource changes. */
  subscribe(uri: string): Promise<Subscription>;
  close(): Promise<void>;
}

export interface Subscription {
  /** Resolves if the connection or the stream ends. */
  ended: Promise<unknown>;
  close(): Promise<unknown>;
}

export interface RequestOptions {
  /** The only time limit. An abort cancels the request at the server. */
  signal: AbortSignal;
  onProgress?(update: Progress): void;
  /** A modern server sends log messages only for a request that asks. */
  wantsLogs?: boolean;
  /** A called tool's schema, which may ask for arguments to be mirrored in HTTP headers. */
  inputSchema?: JsonObject;
}

/** One try at connecting. When it fails or its signal aborts, nothing that it started is left running. */
export interface ConnectAttempt {
  serverContext: ServerContext;
  signal: AbortSignal;
  /** What the server wrote besides its messages. */
  onOutput(text: string): void;
  onToolsChanged(): void;
  /** Any other notification. */
  onNotification?(method: string, params: JsonObject): void;
  /** The connection ended by itself. The cause is a clause, such as "it exited with code 1". */
  onLost(cause: string): void;
  /** A legacy server's `elicitation/create`. */
  onQuestion(params: JsonObject): Promise<JsonObject>;
}

/** A failure to connect whose remedy is known. The message is a clause ("it exited"), and `next` the advice. */
export class StartError extends Error {
  override name = "StartError";
  readonly next: string;

  constructor(cause: string, next: string) {
    super(cause);
    this.next = next;
  }
}

/** The connection ended with a request under way, which may or may not have run. */
export class LostError extends Error {
  override name = "LostError";
}

/** A request certainly did not run, as its session had expired or its server had gone. It is safe to send again. */
export class NotRunError extends Error {
  override name = "NotRunError";
}

/** A call was cancelled, and its tool has said what it had done by then. */
export class CancelledError extends Error {
  override name = "CancelledError";
}

/** The server answered a request with an error. */
export class RpcError extends Error {
  override name = "RpcError";
  readonly code: number;
  readonly data: unknown;

  constructor({ code, message, data }: { code: number; message: string; data?: unknown }) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/** The code that the server answered with, if that is the error or its cause. */
export function refusalCode(error: unknown): number | undefined {
  const cause = (error instanceof Error && error.cause) || error;
  return cause instanceof RpcError ? cause.code : undefined;
}

/** A server cannot be used: it did not start, has gone, or differs from the lock. */
export class UnavailableError extends Error {
  /** Whether the run must end. */
  readonly halts: boolean;

  constructor(message: string, halts: boolean) {
    super(message);
    this.halts = halts;
  }
}
