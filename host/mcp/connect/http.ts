import {
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { codeOf } from "../../../config/errors.ts";
import type { Transport } from "../../../config/types.ts";
import { atMost } from "../time.ts";
import { handshake, type Wire } from "./client.ts";
import { type Attempt, type Connection, LostError, NotRunError, StartError } from "./connection.ts";
import { connectInNewestEra } from "./http-era.ts";
import { describeHttpError, httpStartError, statusOf } from "./http-errors.ts";
import { type HttpOptions, httpOptions } from "./http-options.ts";

type Http = Extract<Transport, { url: string }>;

/** How long a goodbye may hold up the exit. */
const GOODBYE_MS = 1000;

/** A bare `url` is tried as Streamable HTTP, and then as the older HTTP+SSE. */
export async function connectHttp(http: Http, attempt: Attempt): Promise<Connection> {
  const url = new URL(http.url);
  const options = httpOptions(http.headers, attempt.site);
  const overSse = () => handshake(sseWire(url, options), "legacy", attempt);
  try {
    return await (http.type === "sse" ? overSse() : overStreamable(url, options, attempt));
  } catch (first) {
    const maySpeakSse = http.type === "url" && [400, 404, 405].includes(statusOf(first) ?? 0);
    if (!maySpeakSse) throw httpStartError(first, url, attempt.site);
    return overSse().catch((second: unknown) => {
      if (statusOf(second) === 401) throw httpStartError(second, url, attempt.site);
      throw new StartError(
        `as Streamable HTTP, ${describeHttpError(first)}; as SSE, ${describeHttpError(second)}`,
        "Check its `url`: the path is often /mcp or /sse.",
      );
    });
  }
}

function overStreamable(url: URL, options: HttpOptions, attempt: Attempt): Promise<Connection> {
  const wire = () => streamableWire(url, options);
  const { protocol } = attempt.site.server;
  return protocol === "auto" ? connectInNewestEra(wire, attempt) : handshake(wire(), protocol, attempt);
}

function streamableWire(url: URL, options: HttpOptions): Wire {
  const transport = new StreamableHTTPClientTransport(url, options);
  return {
    transport,
    close: () => atMost(GOODBYE_MS, transport.terminateSession()),
    explain(error) {
      const status = statusOf(error);
      // The specification says 404, but servers that follow the SDK's own examples answer 400.
      const forgotten = status === 404 || (status === 400 && /session|not initiali[sz]ed/i.test(String(error)));
      return forgotten && transport.sessionId ? new NotRunError(describeHttpError(error)) : explain(error);
    },
  };
}

function sseWire(url: URL, options: HttpOptions): Wire {
  const transport = new SSEClientTransport(url, options);
  // The session lives and dies with its stream. Left alone, the stream would reconnect to one that knows no client.
  const lost = new Promise<string>((resolve) => {
    transport.onerror = (error) => error instanceof SseError && resolve("its event stream ended");
  });
  return { transport, lost, explain };
}

function explain(error: unknown): unknown {
  if (codeOf(error) === "ECONNRESET") return new LostError("the connection was closed");
  return error instanceof SdkHttpError ? new Error(describeHttpError(error)) : error;
}
