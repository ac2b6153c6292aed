import { type Command, Option } from "commander";
import { removeCheckpoints } from "../../../adapters/checkpoints/ledger.ts";
import { openStore } from "../../../adapters/store/index.ts";
import { forkSession, removeSession, streamEntries, withLogView } from "../../../adapters/store/sessions.ts";
import { oneLine } from "../../../base/clip.ts";
import { groupBy } from "../../../base/data.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { count } from "../../../base/units.ts";
import type { SessionSummary, Store } from "../../../core/log.ts";
import { batchOf, newSessionId } from "../../../core/session-id.ts";
import { userMessages } from "../../../core/user-messages.ts";
import { formatMinute } from "../../describe.ts";
import { addConfigFlag, duration, positiveInteger } from "../run/flags.ts";
import { withSession } from "../sessions/find.ts";
import { GROUPINGS, type ListOptions, listSessions } from "../sessions/list.ts";
import { showEntries, showTranscript } from "../sessions/show.ts";
import { parseAge, since } from "../sessions/since.ts";
import { localPlace, stateFolderOf } from "../sessions/state-folders.ts";
import { print, report } from "../terminal.ts";

interface Options extends ListOptions {
  before?: number;
  olderThan?: number;
  dryRun?: boolean;
}

const DEFAULT_AGE_MS = 30 * 86_400_000;

export function define(command: Command): void {
  const sub = (usage: string, description: string, isDefault = false) =>
    addConfigFlag(command.command(usage, { isDefault }).description(description));
  sub("list", "list this workspace's sessions, newest first (the default)", true)
    .option("--all", "those of every workspace")
    .option("--limit <count>", "only so many", positiveInteger)
    .option("--since <time>", "only what was done since then: 24h, 7d or a date", since)
    .addOption(new Option("--by <what>", "add up what they spent").choices(Object.keys(GROUPINGS)).conflicts("limit"))
    .option("--json", "print JSON")
    .action((options: Options) => withSessions(options, (all, store) => listSessions(all, store, options)));
  sub("show [id]", "print a session's conversation, with who decided each call")
    .option("--json", "print its stored entries")
    .action(show);
  sub("fork [id]", "copy a session, and print the copy's id")
    .option(
      "--before <number>",
      "only what came before your message of this number, as `show` gives it",
      positiveInteger,
    )
    .action(fork);
  sub("rm <ids...>", "remove sessions, with their results, subagents and checkpoints").action(remove);
  sub("prune", "remove old sessions of every workspace, except those that wait for an answer")
    .option("--older-than <duration>", "unused for this long (default 30d)", age)
    .option("--dry-run", "only list them")
    .action(prune);
}

function age(text: string): number {
  return parseAge(text) ?? duration(text);
}

async function withSessions(
  options: Options,
  work: (sessions: SessionSummary[], store: Store, place: string) => Promise<void> | void,
): Promise<void> {
  const place = await localPlace(options);
  const store = await openStore({ state: place });
  try {
    await work(await store.list(), store, place);
  } finally {
    await store.close();
  }
}

function row({ id, updatedAt, stop, title, workspace }: SessionSummary): string {
  const cells = [id, formatMinute(updatedAt), (stop ?? "unfinished").padEnd(13), oneLine(title, 60)];
  return [...cells, `(${workspace})`].join("  ");
}

function show(given: string | undefined, options: Options): Promise<void> {
  return withSession(given, { ...options, anyKind: true }, async ({ id, store }) => {
    // Each app that the session has shown has a log of its own for its calls.
    const apps = options.json ? [] : (await store.list(`${id}.`)).filter(({ direct }) => direct).reverse();
    for (const shown of [id, ...apps.map((app) => app.id)]) {
      await withLogView(store, shown, options.json ? showEntries : showTranscript);
    }
  });
}

function fork(given: string | undefined, options: Options): Promise<void> {
  return withSession(given, options, async ({ id, store }) => {
    const copy = newSessionId();
    const length = options.before === undefined ? undefined : await findCut(store, id, options.before);
    await forkSession(store, id, copy, length);
    print(copy);
    report("info", `Copied ${id}. To carry the copy on: maitre resume ${copy} "the next task"`);
  });
}

async function findCut(store: Store, id: string, number: number): Promise<number> {
  const messages = await userMessages(streamEntries(store, id));
  const message = messages[number - 1];
  if (message) return message.lengthBefore;
  throw new UsageError(
    `Session ${id} has ${count(messages.length, "message")} of yours, and no message ${number}. To see them: maitre sessions show ${id}`,
  );
}

async function remove(ids: string[], options: Options): Promise<void> {
  for (const given of ids) {
    await withSession(given, options, async ({ id, store, place }) => {
      await removeSession(store, id);
      removeCheckpoints(stateFolderOf(place), id);
      await removeEmptyBatches(store, place, [id]);
      report("info", `Removed ${id}.`);
    });
  }
}

/** A batch's tasks share their checkpoints, which go with the last of them. */
async function removeEmptyBatches(store: Store, place: string, sessions: string[]): Promise<void> {
  for (const batch of new Set(sessions.flatMap((session) => batchOf(session) ?? []))) {
    if ((await store.list(batch)).length === 0) removeCheckpoints(stateFolderOf(place), batch);
  }
}

function prune(options: Options): Promise<void> {
  return withSessions(options, async (all, store, place) => {
    const before = Date.now() - (options.olderThan ?? DEFAULT_AGE_MS);
    const old = all.filter(({ parent, stop, updatedAt }) => !parent && stop !== "waiting" && updatedAt < before);
    if (options.dryRun) return old.length > 0 ? print(old.map(row).join("\n")) : undefined;
    const children = groupBy(all, ({ parent }) => parent?.session);
    let removed = 0;
    for (const { id } of old) {
      try {
        const family = [id];
        for (const member of family) {
          await store.remove(member);
          family.push(...(children.get(member) ?? []).map((child) => child.id));
        }
        removeCheckpoints(stateFolderOf(place), id);
        removed += 1;
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        report("warning", messageOf(error));
      }
    }
    await removeEmptyBatches(
      store,
      place,
      old.map(({ id }) => id),
    );
    report("info", `Removed ${count(removed, "session")}.`);
  });
}
