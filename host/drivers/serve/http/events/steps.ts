import { streamEntries } from "../../../../adapters/store/sessions.ts";
import { stringifyJson } from "../../../../base/json.ts";
import type { Entry } from "../../../../core/entries.ts";
import { withoutBytes } from "../../../../core/files.ts";
import type { Host } from "../../../../runtime/api.ts";
import { addEntry, emptyTranscript, type Step, type Transcript } from "./transcript.ts";

/** A session's newest steps, by entry number. */
export interface RecentSteps {
  at(seq: number): Step | undefined;
  add(seq: number, step: Step): void;
}

/** The last step is kept whatever its size. */
export function createRecentSteps(maxChars: number): RecentSteps {
  const kept = new Map<number, { step: Step; chars: number }>();
  let [oldest, total] = [0, 0];
  return {
    at: (seq) => kept.get(seq)?.step,
    add(seq, step) {
      const chars = stringifyJson(step).length;
      kept.set(seq, { step, chars });
      for (total += chars; total > maxChars && oldest < seq; kept.delete(oldest++))
        total -= kept.get(oldest)?.chars ?? 0;
    },
  };
}

/** Older steps, which one reader makes again from the log, one at a time and in order. */
export interface PastSteps {
  /** It has only the one that was loaded last. */
  at(seq: number): Step | undefined;
  load(seq: number): Promise<void>;
  close(): Promise<unknown>;
}

export function openPastSteps(id: string, host: Host): PastSteps {
  const transcript: Transcript = emptyTranscript();
  const { state } = transcript;
  let entries: AsyncGenerator<Entry> | undefined;
  let last: Step | undefined;
  return {
    at: (seq) => (seq === state.seq - 1 ? last : undefined),
    async load(seq) {
      while (state.seq <= seq) {
        const isFresh = !entries;
        entries ??= streamEntries(await host.store(), id, state.seq);
        const next = await entries.next();
        if (!next.done) last = addEntry(transcript, withoutBytes(next.value), host.mask);
        else if (isFresh) throw new Error(`The log of session ${id} is gone, or was cut short.`);
        // It has grown since it was opened.
        else entries = undefined;
      }
    },
    close: async () => entries?.return(undefined),
  };
}
