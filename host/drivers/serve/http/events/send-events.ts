import type { Context } from "hono";
import { stringifyJson } from "../../../../base/json.ts";
import type { Message } from "./read-events.ts";

/** Proxies close a connection that stays silent. */
const HEARTBEAT_MS = 15_000;

/** A message is made only when the connection has room for it. `signal` aborts once the response is over. */
export function sendEvents(c: Context, messages: AsyncGenerator<Message, void>, signal: AbortSignal): Response {
  const encoder = new TextEncoder();
  const comment = encoder.encode(":\n\n");
  let heartbeat: NodeJS.Timeout | undefined;
  const stopBeating = () => clearInterval(heartbeat);
  /** A reader who is behind has the log open. */
  function end(): void {
    stopBeating();
    messages.return().catch(() => {});
  }
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      controller.enqueue(comment);
      if (!signal.aborted)
        heartbeat = setInterval(() => controller.desiredSize === 1 && controller.enqueue(comment), HEARTBEAT_MS);
      signal.addEventListener("abort", end);
    },
    async pull(controller) {
      const { value: message } = await messages.next();
      if (!message) {
        stopBeating();
        return controller.close();
      }
      const id = message.id === undefined ? "" : `id: ${message.id}\n`;
      controller.enqueue(encoder.encode(`${id}data: ${stringifyJson(message.event)}\n\n`));
    },
    cancel: end,
  });
  return c.body(body, 200, {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
  });
}
