import { createHash } from "node:crypto";
import { groupBy } from "../../base/data.ts";
import { type Charge, chargesOf, forCharging, type Spending, sumCharges } from "../../core/charges.ts";
import type { Entry } from "../../core/entries.ts";
import type { SessionSummary, Store } from "../../core/log.ts";
import { streamEntries } from "./sessions.ts";

interface Options {
  /** What `store.list()` gives, if the caller has it. */
  all?: SessionSummary[];
  since?: number;
}

/** Each of these sessions with what it and its subagents have spent, and for which users. */
export async function addSpending(
  store: Store,
  sessions: SessionSummary[],
  options?: Options,
): Promise<(SessionSummary & Spending & { users: string[] })[]> {
  const charges = await readCharges(store, sessions, options);
  return sessions.map((session) => {
    const own = charges.get(session.id) ?? [];
    const users = new Set([session, ...own].flatMap(({ user }) => user ?? []));
    return { ...session, ...sumCharges(own), users: [...users] };
  });
}

/** The charges of each of these sessions, with those of its subagents. No request is among them twice. */
export async function readCharges(
  store: Store,
  sessions: SessionSummary[],
  { all, since = 0 }: Options = {},
): Promise<Map<string, Charge[]>> {
  const stored = all ?? (await store.list());
  const children = groupBy(stored, ({ parent }) => parent?.session);
  const families = sessions.map((session) => {
    const family = [session];
    for (const member of family) family.push(...(children.get(member.id) ?? []));
    return { id: session.id, members: family.map(({ id }) => id) };
  });
  const ids = families.flatMap(({ members }) => members);
  const charges = await store.charges(ids, since);
  for (const twins of findTwins(stored)) {
    if (twins.some((id) => charges.get(id)?.length)) await leaveOutSharedPast(store, twins, charges, since);
  }
  return new Map(families.map(({ id, members }) => [id, members.flatMap((member) => charges.get(member) ?? [])]));
}

/** A log without `copied` does not say whether it is a fork. It may be one if another began in the same way and instant. */
function findTwins(sessions: SessionSummary[]): string[][] {
  const unmarked = sessions.filter(({ copied }) => copied === undefined);
  const alike = groupBy(unmarked, ({ createdAt, title }) => `${createdAt} ${title}`);
  return [...alike.values()].filter(({ length }) => length > 1).map((twins) => twins.map(({ id }) => id).sort());
}

/** A past that several logs share, entry for entry, is charged to the first of them. */
async function leaveOutSharedPast(store: Store, twins: string[], charges: Map<string, Charge[]>, since: number) {
  type Tree = Map<string, Tree>;
  const pasts: Tree = new Map();
  for (const id of twins) {
    const entries: Entry[] = [];
    let [branch, copied] = [pasts, 0];
    try {
      for await (const entry of streamEntries(store, id)) {
        entries.push(...forCharging(entry));
        // A fork renames only sessions.
        const text = JSON.stringify({ ...entry, id: undefined, parent: undefined, child: undefined });
        const digest = createHash("sha1").update(text).digest("base64");
        if (branch.has(digest)) copied += 1;
        const next = branch.get(digest) ?? new Map();
        branch.set(digest, next);
        branch = next;
      }
    } catch {
      continue;
    }
    if (copied > 0) charges.set(id, chargesOf(entries, { since, copied }));
  }
}
