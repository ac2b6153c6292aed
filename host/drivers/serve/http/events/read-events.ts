import type { JsonObject } from "../../../../base/json.ts";
import type { RunResult } from "../../../../core/events.ts";
import type { Host } from "../../../../runtime/api.ts";
import { statusesOf, withOutput } from "../../../../runtime/run-result.ts";
import { typedOutput } from "../../../../runtime/typed-output.ts";
import type { ServiceEvent } from "../wire.ts";
import { addToSum, type Cursor, formatCursor, lastWords } from "./cursor.ts";
import type { Feed } from "./feed.ts";
import { openPastSteps, type PastSteps, type RecentSteps } from "./steps.ts";
import type { Step, Words } from "./transcript.ts";

/** An event that no log holds has no id. */
export interface Message {
  id?: string;
  event: ServiceEvent;
}

/** A follower's place in a feed: `notice` is the number of the last that it has had. */
export interface Reader {
  cursor: Cursor;
  notice: number;
  /** Its request was taken earlier, so its run may have gone on since. */
  isRepeat?: boolean;
}

export function readerAt(feed: Feed, cursor: Cursor): Reader {
  return { cursor, notice: feed.notices.at(-1)?.number ?? 0 };
}

/** The next message for a reader, which it moves on. There is none if it has had all so far, or its step is not at hand. */
function nextMessage(feed: Feed, reader: Reader, stepAt: RecentSteps["at"]): Message | undefined {
  const { cursor } = reader;
  const send = (event: ServiceEvent) => ({ id: formatCursor(cursor), event });
  for (; ; cursor.seq++, cursor.events = 0) {
    const notice = feed.notices.find(({ number }) => number > reader.notice);
    if (notice && notice.seq <= cursor.seq) {
      reader.notice = notice.number;
      return { event: notice.event };
    }
    const step = stepAt(cursor.seq);
    if (!step) {
      if (cursor.seq < feed.state.seq) return undefined;
      const [words] = lastWords(feed.draft.words, feed.draft.length - cursor.length);
      return words && send(takeWords(cursor, words));
    }
    const rest = step.words && cursor.events === 0 ? restOfReply(cursor, step.words) : undefined;
    if (rest) return send(rest);
    if (step.words) Object.assign(cursor, { length: 0, sum: 0 });
    const event = step.events[cursor.events++];
    if (event) return send(event);
  }
}

function takeWords(cursor: Cursor, words: Words): Words {
  cursor.length += words.text.length;
  cursor.sum = addToSum(cursor.sum, words.text);
  return words;
}

/** What the reader lacks of a logged reply. If it has had words that the log did not keep, it must drop them first. */
function restOfReply(cursor: Cursor, words: NonNullable<Step["words"]>): ServiceEvent | undefined {
  const whole = words.map(({ text }) => text).join("");
  if (cursor.length > whole.length || cursor.sum !== addToSum(0, whole.slice(0, cursor.length))) {
    Object.assign(cursor, { length: 0, sum: 0 });
    return { type: "discard" };
  }
  const [next] = lastWords(words, whole.length - cursor.length);
  return next && takeWords(cursor, next);
}

/** Adds to a logged result what `--json` has besides. */
function completeResult(result: RunResult, schema: JsonObject | undefined, host: Host): Promise<RunResult> {
  const read = schema && (async (text: string) => (await typedOutput(schema)).read(text));
  return withOutput({ ...result, servers: statusesOf(host.servers) }, read);
}

/** A reader's messages, until `isOver` says so of a moment at which it has had them all, or the signal aborts. */
export async function* readMessages(
  feed: Feed,
  reader: Reader,
  { host, signal, isOver }: { host: Host; signal: AbortSignal; isOver?(): boolean },
): AsyncGenerator<Message, void> {
  const { cursor } = reader;
  let past: PastSteps | undefined;
  const stepAt = (seq: number) => feed.steps.at(seq) ?? past?.at(seq);
  try {
    while (!signal.aborted) {
      const message = nextMessage(feed, reader, stepAt);
      if (message?.event.type === "result") {
        yield { ...message, event: await completeResult(message.event, stepAt(cursor.seq)?.outputSchema, host) };
      } else if (message) yield message;
      else if (cursor.seq < feed.state.seq) {
        past ??= openPastSteps(feed.id, host);
        await past.load(cursor.seq);
      } else if (past) {
        await past.close();
        past = undefined;
      } else if (isOver?.()) return;
      else await feed.changed(signal);
    }
  } finally {
    await past?.close();
  }
}
