import { groupBy } from "../../base/data.ts";
import { isStored } from "../../core/content.ts";
import type { Entry } from "../../core/entries.ts";
import { partsOf, withoutBytes } from "../../core/files.ts";
import { type Journal, openJournal } from "../../core/journal.ts";
import type { Log, LogView, SessionSummary, Store } from "../../core/log.ts";

/** The entries from this `seq` on, without the bytes of a version 1 log's files. */
export async function readEntries(store: Store, id: string, from = 0): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of streamEntries(store, id, from)) entries.push(withoutBytes(entry));
  return entries;
}

/** A session's entries, one at a time. A log can be far larger than memory. */
export async function* streamEntries(store: Store, id: string, from = 0): AsyncGenerator<Entry> {
  const log = await store.view(id);
  try {
    yield* log.entries(from);
  } finally {
    await log.close();
  }
}

export async function readSummary(store: Store, id: string): Promise<SessionSummary | undefined> {
  return (await store.list(id)).find((session) => session.id === id);
}

/** Opens a session's log to read it, for as long as the work takes. */
export async function withLogView<Value>(
  store: Store,
  id: string,
  work: (log: LogView) => Promise<Value>,
): Promise<Value> {
  const log = await store.view(id);
  return work(log).finally(() => log.close());
}

/** Takes a session, to add to its log outside any run. */
export async function withJournal<Value>(
  store: Store,
  id: string,
  work: (journal: Journal) => Promise<Value>,
): Promise<Value> {
  const log = await store.own(id);
  return openJournal(log, { emit() {} })
    .then(work)
    .finally(() => log.close());
}

/** A session's id, and those of its subagents at every depth, which extend it. */
async function family(store: Store, id: string): Promise<string[]> {
  const children = (await store.list(`${id}.`)).filter((session) => session.parent);
  return [id, ...children.map((session) => session.id)];
}

/** The session goes first: if it is in use, its subagents' sessions stay too. */
export async function removeSession(store: Store, id: string): Promise<void> {
  for (const member of await family(store, id)) await store.remove(member);
}

/**
 * Copies a session and its subagents'. The copy's own log comes last, so that half a fork is never listed.
 * With `length`, it has only so many entries, and the subagents that those started.
 */
export async function forkSession(store: Store, id: string, copy: string, length?: number): Promise<void> {
  const rename = (member: string) => copy + member.slice(id.length);
  const original = await store.own(id);
  try {
    const later = await childrenNotStarted(store, id, firstEntries(original, length));
    for (const member of (await family(store, id)).reverse()) {
      if (later.some((child) => member.startsWith(child.id))) continue;
      await copySession(store, member, rename, member === id ? length : undefined);
    }
  } finally {
    await original.close();
  }
}

/** A session's own subagents whose calls are not among these entries, which are read only as far as is needed. */
async function childrenNotStarted(store: Store, id: string, entries: AsyncIterable<Entry>): Promise<SessionSummary[]> {
  const children = (await store.list(`${id}.`)).filter(({ parent }) => parent?.session === id);
  const byCall = groupBy(children, ({ parent }) => parent?.call);
  for await (const entry of entries) {
    if ("call" in entry) byCall.delete(entry.call);
    if (byCall.size === 0) break;
  }
  return [...byCall.values()].flat();
}

async function copySession(store: Store, id: string, rename: (id: string) => string, length?: number): Promise<void> {
  const [from, to] = [await store.view(id), await store.own(rename(id))];
  try {
    let copied = 0;
    for await (const entry of firstEntries(from, length)) {
      await copyAttached(entry, from, to);
      copied += 1;
    }
    async function* renamed(): AsyncGenerator<Entry> {
      for await (const entry of firstEntries(from, copied)) {
        if (entry.type === "finished") yield { ...entry, child: entry.child && rename(entry.child) };
        else if (entry.type !== "session") yield entry;
        else {
          const parent = entry.parent && { ...entry.parent, session: rename(entry.parent.session) };
          yield { ...entry, id: rename(id), copied, parent };
        }
      }
    }
    await to.fill(renamed());
  } finally {
    await Promise.all([from.close(), to.close()]);
  }
}

/** An entry's whole result, its app and its files. One that is lost is lost to the copy too, which says so when it needs it. */
async function copyAttached(entry: Entry, from: LogView, to: Log): Promise<void> {
  if (entry.type === "finished") {
    const { call, wholeBytes, app } = entry;
    for (const key of [...(wholeBytes === undefined ? [] : [call]), ...(app ? [app.resource, app.result] : [])]) {
      const whole = await from.getResult(key);
      if (whole !== undefined) await to.putResult(key, whole);
    }
  }
  for (const file of partsOf(entry).filter(isStored)) {
    for (const { stored } of [file, ...(file.scaled?.pieces ?? [])]) {
      const bytes = typeof stored === "string" && (await from.getFile(stored));
      if (bytes) await to.putFile(stored, bytes);
    }
  }
}

async function* firstEntries(log: LogView, length = Infinity): AsyncGenerator<Entry> {
  for await (const entry of log.entries()) {
    if (entry.seq >= length) return;
    yield entry;
  }
}
