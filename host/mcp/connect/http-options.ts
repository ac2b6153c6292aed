import type { Fetch } from "../../core/system.ts";
import { withOAuth } from "../oauth/index.ts";
import type { Site } from "../site.ts";
import { MAX_MESSAGE_BYTES, TOO_LARGE } from "./connection.ts";

/** What both HTTP transports of the SDK take. */
export interface HttpOptions {
  fetch: Fetch;
  requestInit: { headers: Record<string, string> };
}

export function httpOptions(headers: Record<string, string>, { server, config, deps }: Site): HttpOptions {
  // Two spellings of one name would be sent as one header with both values.
  const merged = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  const fetch = withOAuth(deps.system.fetch, server, config);
  return { fetch: async (url, init) => bounded(await fetch(url, init)), requestInit: { headers: merged } };
}

/** Fails a body at the size limit, which for an event stream holds for each line. */
function bounded(response: Response): Response {
  if (!response.body) return response;
  const events = response.headers.get("content-type")?.includes("text/event-stream");
  let size = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size = events && chunk.includes(10) ? 0 : size + chunk.length;
      if (size > MAX_MESSAGE_BYTES) throw new Error(TOO_LARGE);
      controller.enqueue(chunk);
    },
  });
  const copy = new Response(response.body.pipeThrough(counter), response);
  return Object.defineProperties(copy, { url: { value: response.url }, redirected: { value: response.redirected } });
}
