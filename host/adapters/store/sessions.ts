import type { Entry } from "../../core/entries.ts";
import type { Store } from "../../core/log.ts";

export async function readEntries(store: Store, id: string): Promise<Entry[]> {
  const log = await store.view(id);
  return log.read().finally(() => log.close());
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
    const kept = (await original.read()).slice(0, length);
    const calls = new Set(kept.flatMap((entry) => ("call" in entry ? entry.call : [])));
    const later = (await store.list(`${id}.`)).filter(
      ({ parent }) => parent?.session === id && !calls.has(parent.call),
    );
    for (const member of (await family(store, id)).reverse()) {
      if (later.some((child) => member.startsWith(child.id))) continue;
      await copySession(store, member, rename, member === id ? length : undefined);
    }
  } finally {
    await original.close();
  }
}

async function copySession(store: Store, id: string, rename: (id: string) => string, length?: number): Promise<void> {
  const [from, to] = [await store.view(id), await store.own(rename(id))];
  try {
    const entries = (await from.read()).slice(0, length);
    for (const entry of entries) {
      if (entry.type !== "finished" || entry.wholeBytes === undefined) continue;
      const whole = await from.getResult(entry.call);
      if (whole !== undefined) await to.putResult(entry.call, whole);
    }
    const renamed = entries.map((entry): Entry => {
      if (entry.type === "finished") return { ...entry, child: entry.child && rename(entry.child) };
      if (entry.type !== "session") return entry;
      return {
        ...entry,
        id: rename(id),
        copied: entries.length,
        parent: entry.parent && { ...entry.parent, session: rename(entry.parent.session) },
      };
    });
    await to.append(0, renamed, { durable: true });
  } finally {
    await Promise.all([from.close(), to.close()]);
  }
}
