import type { Entry } from "../../core/entries.ts";
import { type Log, StaleWriterError, type Store } from "../../core/log.ts";

/** A log that is never stored, for a call made outside any session. */
export function memoryLog(): Log {
  const stored: Entry[] = [];
  const results = new Map<string, string>();
  const files = new Map<string, Buffer>();
  return {
    async *entries(from) {
      yield* stored.slice(from);
    },
    entry: async (seq) => stored[seq],
    async fill(entries) {
      for await (const entry of entries) stored.push(entry);
    },
    putFile: async (name, bytes) => void files.set(name, Buffer.from(bytes)),
    getFile: async (name) => files.get(name),
    async append(expectedSeq, entries) {
      if (expectedSeq !== stored.length) throw new StaleWriterError("Another writer has added to this log.");
      stored.push(...entries);
    },
    putResult: async (call, text) => void results.set(call, text),
    getResult: async (call) => results.get(call),
    close: async () => {},
  };
}

/** For runs that are to leave no trace. It lists no sessions. */
export function memoryStore(): Store {
  const logs = new Map<string, Log>();
  async function open(id: string): Promise<Log> {
    const log = logs.get(id) ?? memoryLog();
    logs.set(id, log);
    return log;
  }
  return {
    own: open,
    isOwned: async (id) => logs.has(id),
    view: open,
    list: async () => [],
    charges: async () => new Map(),
    remove: async (id) => void logs.delete(id),
    close: async () => {},
  };
}
