import type { Entry } from "../../core/entries.ts";
import { readLines } from "./file-lines.ts";
import { damage, parseEntry } from "./format.ts";

/** How far a log file goes. Bytes past `end` are a line that a crash tore. */
export interface Extent {
  count: number;
  end: number;
  size: number;
  /** The last entry is whole but for its newline. */
  unterminated: boolean;
}

/** Reads a log file as a stream, and remembers where each entry begins. */
export function logReader(file: string) {
  const starts = [0];

  async function* entriesFrom(from = 0): AsyncGenerator<Entry, Extent> {
    const first = Math.min(from, starts.length - 1);
    let [count, end, unterminated] = [first, starts[first] ?? 0, false];
    for await (const line of readLines(file, end)) {
      const where = `${file}:${count + 1}`;
      const entry = parseEntry(line.text, count, where);
      if (!entry && !line.whole) return { count, end, size: line.end, unterminated };
      if (!entry) throw damage(where, "the line is not JSON");
      [count, end, unterminated] = [count + 1, line.end, !line.whole];
      if (line.whole) starts[count] = end;
      if (entry.seq >= from) yield entry;
    }
    return { count, end, size: end, unterminated };
  }

  return {
    entries: entriesFrom,
    async entry(seq: number): Promise<Entry | undefined> {
      for await (const entry of entriesFrom(seq)) return entry;
      return undefined;
    },
    async extent(): Promise<Extent> {
      const entries = entriesFrom(Infinity);
      for (let next = await entries.next(); ; next = await entries.next()) if (next.done) return next.value;
    },
  };
}
