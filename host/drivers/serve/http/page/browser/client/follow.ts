import { createParser } from "eventsource-parser";
import { parseJson } from "../../../../../../base/json.ts";
import type { ServiceEvent } from "../../../wire.ts";
import { type Client, errorOf, sessionPath } from "./client.ts";

/** The service sends a heartbeat more often than this. */
const MAX_SILENCE_MS = 45_000;

export interface Follower {
  session: string;
  /** The last event that has been seen. It is kept up to date, so the next connection goes on from there. */
  lastEventId: string;
  onOpen(): void;
  onEvents(events: ServiceEvent[]): void;
}

/**
 * Reads a session's events until the connection ends or falls silent. So does hiding the tab, since a browser
 * has only six connections to a host for all of its tabs.
 */
export async function followSession(client: Client, follower: Follower, signal: AbortSignal): Promise<void> {
  const ended = new AbortController();
  const end = () => ended.abort();
  document.addEventListener("visibilitychange", end, { signal: ended.signal });
  let silence = setTimeout(end, MAX_SILENCE_MS);
  const batch: ServiceEvent[] = [];
  const parser = createParser({
    onEvent({ id, data }) {
      const event = parseJson(data);
      if (event) batch.push(event as ServiceEvent);
      if (id) follower.lastEventId = id;
    },
  });
  try {
    const response = await client.request(`${sessionPath(follower.session)}/events`, {
      headers: { accept: "text/event-stream", "last-event-id": follower.lastEventId },
      signal: AbortSignal.any([signal, ended.signal]),
    });
    if (!response.ok || !response.body) throw await errorOf(response);
    follower.onOpen();
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      clearTimeout(silence);
      silence = setTimeout(end, MAX_SILENCE_MS);
      parser.feed(read.value);
      if (batch.length > 0) follower.onEvents(batch.splice(0));
    }
  } catch (error) {
    if (!ended.signal.aborted) throw error;
  } finally {
    clearTimeout(silence);
    end();
  }
}
