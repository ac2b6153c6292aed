import type { Entry, Flags, NewEntry } from "../../core/entries.ts";
import type { Event } from "../../core/events.ts";
import { fold } from "../../core/fold.ts";
import { type Journal, openJournal } from "../../core/journal.ts";
import type { Log } from "../../core/log.ts";
import type { State } from "../../core/state.ts";
import { trimResult } from "../../gate/trim-result.ts";
import type { DirectOrigin } from "../api.ts";
import { openingOf } from "../opening.ts";
import type { Runtime } from "../runtime.ts";

/** The stored log of some direct calls. */
export interface CallLog {
  /** What it held when it was opened. */
  earlier: Pick<State, "seq" | "grants" | "flow">;
  /** Each call has a journal of its own, so that memory does not grow with use. All are stored in this one log. */
  openJournal(emit: (event: Event) => void): Promise<Journal>;
  close(): Promise<void>;
}

interface CallLogParts {
  session: string;
  flags: Flags;
  origin: DirectOrigin;
  /** A write has failed, after which this log takes no more. */
  onBroken(): void;
}

/** Takes the session, and logs that its calls begin or go on. */
export async function openCallLog(runtime: Runtime, parts: CallLogParts): Promise<CallLog> {
  const { session, flags, origin } = parts;
  const { config, options, tracer } = runtime;
  const log = await (await runtime.store()).own(session);
  let length = 0;
  let stored = Promise.resolve();

  /** A client is given a result whole, and the log keeps a long one beside its entry, as it does in a run. */
  async function shorten(entry: NewEntry): Promise<NewEntry> {
    if (entry.type !== "finished") return entry;
    const { content, whole } = trimResult(entry.call, entry.content, config.context.resultTokens);
    if (whole === undefined) return entry;
    await log.putResult(entry.call, whole);
    return { ...entry, content, wholeBytes: Buffer.byteLength(whole) };
  }

  async function write(given: NewEntry[], durable?: boolean): Promise<void> {
    const short = await Promise.all(given.map(shorten));
    const entries = short.map((entry, index): Entry => ({ at: Date.now(), ...entry, seq: length + index }));
    await log.append(length, entries, { durable });
    length += entries.length;
    for (const entry of entries) {
      options.observe?.(session, entry);
      // Each call is a trace of its own, since a client may stay for days.
      if ("call" in entry) tracer?.hear(session, entry);
    }
  }

  function append(entries: NewEntry[], durable?: boolean): Promise<void> {
    stored = stored.then(() =>
      write(entries, durable).catch(async (error: unknown) => {
        parts.onBroken();
        await log.close().catch(() => {});
        throw error;
      }),
    );
    return stored;
  }

  const { seq, grants, flow } = await fold(log.entries()).catch(async (error: unknown) => {
    await log.close();
    throw error;
  });
  length = seq;
  const opening = openingOf(config, session, runtime.mask(origin.title), flags.user);
  const first: NewEntry[] =
    seq === 0 ? [{ ...opening, direct: true, sessionless: origin.sessionless, parent: origin.parent }] : [];
  await append([...first, { type: "run", flags }]);
  const shared: Log = {
    ...log,
    async *entries() {},
    append: (_seq, entries, how) => append(entries, how?.durable),
  };
  return {
    earlier: { seq, grants, flow },
    openJournal: (emit) => openJournal(shared, { emit }),
    close: () => append([{ type: "stop", reason: "completed" }], true).then(() => log.close()),
  };
}
