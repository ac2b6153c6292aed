import { childController } from "../../../../base/abort.ts";
import type { RunResult } from "../../../../core/events.ts";
import type { ActiveRun } from "../../../../runtime/api.ts";
import { stopping } from "../errors.ts";
import type { Feed } from "../events/feed.ts";
import { type Reader, readMessages } from "../events/read-events.ts";
import type { LiveOptions } from "./launcher.ts";
import type { ServiceParts } from "./parts.ts";

/** A worker's run, as one of this process would be given. Its questions cannot be put to the caller, and so wait. */
export function followRemoteRun(
  { host, feeds, closing }: ServiceParts,
  [feed, reader]: [Feed, Reader],
  live: LiveOptions,
  callOff: () => Promise<void>,
): ActiveRun {
  const controller = childController(live.signal);
  const { signal } = controller;
  const { release } = feeds.hold(feed.id);
  // The run outlives a server that stops.
  const onAbort = () => void (closing.aborted || callOff().catch(() => {}));
  if (signal.aborted) onAbort();
  else signal.addEventListener("abort", onAbort);

  async function follow(): Promise<RunResult> {
    for await (const { event } of readMessages(feed, reader, { host, signal: closing })) {
      if (event.type === "result") return event;
      if (event.type === "error") throw new Error(event.message);
      const isOfRun =
        event.type !== "prompt" && event.type !== "answer" && event.type !== "cancel" && event.type !== "discard";
      if (isOfRun) await live.onEvent?.(event, feed.state);
    }
    throw stopping();
  }

  const result = follow().finally(() => {
    signal.removeEventListener("abort", onAbort);
    controller.release();
    release();
  });
  async function cancel(): Promise<void> {
    controller.abort();
    await Promise.allSettled([result]);
  }
  return { session: feed.id, signal, isAsking: false, result, cancel };
}
