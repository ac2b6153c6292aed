import { EventEmitter, once } from "node:events";
import { streamEntries } from "../../../../adapters/store/sessions.ts";
import type { Entry } from "../../../../core/entries.ts";
import type { Event } from "../../../../core/events.ts";
import { withoutBytes } from "../../../../core/files.ts";
import type { Answer, Question } from "../../../../core/question.ts";
import type { Host } from "../../../../runtime/api.ts";
import type { ServiceEvent } from "../wire.ts";
import { createRecentSteps, type RecentSteps } from "./steps.ts";
import { addEntry, emptyTranscript, type Transcript, type Words } from "./transcript.ts";

const MAX_NOTICES = 256;

/** A question that a run is held on, since its server or its client cannot wait beyond the call. */
export interface HeldQuestion {
  call: string;
  question: Question;
  at: number;
  /** It is a form in the run's own MCP client, which alone may answer. */
  inClient?: true;
  settle(answer: Answer): void | Promise<void>;
}

/** One session as it grows. All of its followers read this one copy, each at its own pace, so none needs a queue. */
export interface Feed extends Transcript {
  readonly id: string;
  readonly steps: RecentSteps;
  /** What the model has said of a reply that is not in the log yet. */
  draft: { words: Words[]; length: number };
  /** The newest events that no log holds, such as progress. Each follows `seq` entries, and they are numbered from 1. */
  notices: { number: number; seq: number; event: ServiceEvent }[];
  held?: HeldQuestion;
  add(entry: Entry): void;
  /** Takes an event of a run in this process. */
  hear(event: Event): void;
  notify(event: ServiceEvent): void;
  /** Takes in what other processes have logged. */
  refresh(): Promise<void>;
  wake(): void;
  /** Resolves at the next change, or when the signal aborts. */
  changed(signal: AbortSignal): Promise<unknown>;
}

export function createFeed(id: string, host: Host, maxChars: number): Feed {
  const changes = new EventEmitter().setMaxListeners(0);
  /** A reply's entry can overtake the last of its text, which must not begin the next draft. */
  let isDraftOver = false;
  const feed: Feed = {
    ...emptyTranscript(),
    id,
    steps: createRecentSteps(maxChars),
    draft: { words: [], length: 0 },
    notices: [],
    add(entry) {
      if (entry.seq !== feed.state.seq) return;
      const step = addEntry(feed, entry, host.mask);
      feed.steps.add(entry.seq, step);
      // A question that another process held has gone with it.
      if (entry.type === "run") feed.held = undefined;
      if (step.words) [feed.draft, isDraftOver] = [{ words: [], length: 0 }, entry.type !== "run"];
      feed.wake();
    },
    hear(event) {
      if (event.type === "usage" || event.type === "retry") isDraftOver = false;
      if (event.type !== "text" && event.type !== "thinking")
        return isLogged(event, feed) ? undefined : feed.notify(event);
      if (isDraftOver) return;
      feed.draft.words.push({ type: event.type, text: event.text });
      feed.draft.length += event.text.length;
      feed.wake();
    },
    notify(event) {
      const number = (feed.notices.at(-1)?.number ?? 0) + 1;
      if (feed.notices.push({ number, seq: feed.state.seq, event }) > MAX_NOTICES) feed.notices.shift();
      feed.wake();
    },
    async refresh() {
      for await (const entry of streamEntries(await host.store(), id, feed.state.seq)) feed.add(withoutBytes(entry));
    },
    wake: () => void changes.emit("change"),
    changed: (signal) => once(changes, "change", { signal }).catch(() => {}),
  };
  return feed;
}

/** A subagent's calls are in its own log. A question that is not logged is told by whoever holds it. */
function isLogged(event: Event, { state }: Feed): boolean {
  if (event.type === "call" || event.type === "call_result") return !event.parent || state.calls.has(event.call);
  return ["question", "usage", "retry", "compaction"].includes(event.type);
}
