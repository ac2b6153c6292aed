import type { Entry, NewEntry } from "./entries.ts";
import type { Event } from "./events.ts";
import { fold } from "./fold.ts";
import type { Log } from "./log.ts";
import type { State } from "./state.ts";
import { applyWithEvents } from "./to-events.ts";

/** A session's log and its fold, kept in step. */
export interface Journal {
  readonly state: State;
  readonly log: Log;
  /** Resolves once the entries are stored. After one failure every later call fails too, so nothing runs unlogged. */
  record(...newEntries: NewEntry[]): Promise<void>;
}

export interface Listeners {
  emit(event: Event): void;
  observe?(entry: Entry): void;
}

export async function openJournal(log: Log, { emit, observe }: Listeners): Promise<Journal> {
  const state = await fold(log.entries());
  let stored = Promise.resolve();

  function record(...newEntries: NewEntry[]): Promise<void> {
    const expectedSeq = state.seq;
    const entries = newEntries.map((entry, index): Entry => ({ seq: expectedSeq + index, at: Date.now(), ...entry }));
    const events = entries.flatMap((entry) => applyWithEvents(state, entry));
    stored = stored.then(async () => {
      if (entries.length > 0) await log.append(expectedSeq, entries, { durable: entries.some(mustBeDurable) });
      for (const entry of entries) observe?.(entry);
      for (const event of events) emit(event);
    });
    return stored;
  }

  return { state, log, record };
}

function mustBeDurable(entry: Entry): boolean {
  return ["stop", "task", "answer"].includes(entry.type) || (entry.type === "started" && !entry.readOnly);
}
