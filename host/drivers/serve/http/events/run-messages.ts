import type { RunResult } from "../../../../core/events.ts";
import { hasLateAnswer } from "../../../../runtime/late-answer.ts";
import type { Feed } from "./feed.ts";
import type { Message, Reader } from "./read-events.ts";

const CALLED_OFF = "A later prompt to the session called off what this run waited for.";

/** One request's part of a reader's messages, which ends with its result. A repeat is told of no wait that is over. */
export async function* untilResult(
  feed: Feed,
  reader: Reader,
  messages: AsyncIterable<Message>,
): AsyncGenerator<Message, void> {
  let unanswered: RunResult | undefined;
  for await (const message of messages) {
    const { event } = message;
    const isNextPrompt = event.type === "prompt" || (event.type === "result" && event.stop === "hook_stopped");
    if (unanswered && isNextPrompt) {
      yield { event: { ...unanswered, stop: "interrupted", pending: [], error: CALLED_OFF } };
      return;
    }
    if (event.type === "answer") unanswered = undefined;
    if (reader.isRepeat && event.type === "result" && event.stop === "waiting" && !stillWaits(feed, reader)) {
      unanswered = event;
      continue;
    }
    yield message;
    if (event.type === "result" || event.type === "error") return;
  }
}

/** Whether the stop that the reader is at is where the session stands. */
function stillWaits({ state }: Feed, { cursor }: Reader): boolean {
  return state.run.stop?.seq === cursor.seq && !hasLateAnswer(state);
}
