import type { Entry, EntryOf } from "../../core/entries.ts";
import { withoutBytes } from "../../core/files.ts";
import { DamagedLogError, type LogView } from "../../core/log.ts";
import { emptyState, openCalls, type State } from "../../core/state.ts";
import { createResultWeigher } from "./result-cost.ts";

/** A text of this size is never cut. */
export const SHORT_BYTES = 300;

/** A stretch of a log that one page can hold. */
export interface LogPart {
  /** The `seq` of its first entry, and how many it has. */
  from: number;
  length: number;
  turnsBefore: number;
  /** The earlier entries that still hold as it begins. */
  context: Entry[];
  /** The bytes of each of its longer texts. */
  sizes: number[];
}

/** Reads a log as far as it is intact, and divides it into parts of about `partLength` entries. It holds none of them. */
export async function surveyLog(log: LogView, partLength: number) {
  const state = emptyState();
  const { costs, take } = createResultWeigher(state);
  let part: LogPart = { from: 0, length: 0, turnsBefore: 0, context: [], sizes: [] };
  const parts = [part];
  let turns = 0;
  let run: EntryOf<"run"> | undefined;
  let damage: string | undefined;
  try {
    for await (const entry of log.entries()) {
      const isFull = part.length >= (isBetweenRounds(state, entry) ? partLength : 2 * partLength);
      if (isFull) {
        const running = run && !state.run.stop ? { ...run, at: state.at } : undefined;
        const context = [state.session, running, state.settings].filter((earlier) => earlier !== undefined);
        part = { from: entry.seq, length: 0, turnsBefore: turns, context, sizes: [] };
        parts.push(part);
      }
      // A store checks that an entry has its fields, and only folding it shows whether they hold what they should.
      try {
        take(entry);
      } catch {
        throw new DamagedLogError(`Entry ${entry.seq} of the log is damaged: a field holds the wrong kind of value.`);
      }
      if (entry.type === "run") run = entry;
      if (entry.type === "reply") turns += 1;
      addTextSizes(withoutBytes(entry), part.sizes);
      part.length += 1;
    }
  } catch (error) {
    if (!(error instanceof DamagedLogError)) throw error;
    damage = error.message;
  }
  const before = parts.at(-2);
  // The last part is the one that is shown first, so it is never just a few entries.
  if (before && part.length < partLength / 2) {
    parts.splice(-2, 2, { ...before, length: before.length + part.length, sizes: before.sizes.concat(part.sizes) });
  }
  return { parts, costs, damage, turns, spend: state.spend, stop: state.run.stop };
}

/** Whether a cut before this entry leaves each call whole, and a run's start and stop with its replies. */
function isBetweenRounds(state: State, next: Entry): boolean {
  if (next.type === "stop") return false;
  if (state.session?.direct) return state.calls.size === 0;
  const isOpening = !state.run.stop && state.acceptedSeq < state.run.resumedSeq;
  return !isOpening && state.early.length + openCalls(state).length === 0;
}

function addTextSizes(entry: Entry, sizes: number[]): void {
  const values: unknown[] = [entry];
  for (const value of values) {
    if (typeof value === "string" && value.length > SHORT_BYTES) sizes.push(Buffer.byteLength(value));
    else if (typeof value === "object") for (const item of Object.values(value ?? {})) values.push(item);
  }
}
