import { withLogView } from "../../adapters/store/sessions.ts";
import { clip } from "../../base/clip.ts";
import type { Mask } from "../../base/secrets.ts";
import type { Entry } from "../../core/entries.ts";
import { withoutBytes } from "../../core/files.ts";
import { DamagedLogError, type LogView, type Store } from "../../core/log.ts";
import { childSessionId } from "../../core/session-id.ts";
import { buildTimeline } from "./build-timeline.ts";
import { maskEntry } from "./mask.ts";
import { createResultWeigher } from "./result-cost.ts";
import type { SessionTimeline, TimelineCall } from "./timeline.ts";

/** The most bytes of whole results in one report. Past it, the largest lose their middles. */
const WHOLE_BYTES = 64 * 2 ** 20;
/** The most bytes of one log's long texts. Past it, each is cut to an equal share, but not to less than a short one. */
const LOGGED_BYTES = 64 * 2 ** 20;
const SHORT_BYTES = 300;

/** Reads a session and its subagents', masked. Of a damaged log it gives the start. */
export async function readTimeline(
  store: Store,
  id: string,
  mask: Mask,
  wholeBytes = WHOLE_BYTES,
  loggedBytes = LOGGED_BYTES,
): Promise<SessionTimeline> {
  const children = new Set((await store.list(`${id}.`)).map((child) => child.id));
  const cut: { session: string; call: TimelineCall; bytes: number }[] = [];

  async function read(session: string): Promise<SessionTimeline> {
    const { entries, costs, damage, cutTo } = await withLogView(store, session, (log) =>
      readIntact(log, mask, loggedBytes),
    );
    const timeline = { ...buildTimeline(session, entries), damage: damage && mask(damage), cutTo };
    for (const call of timeline.calls) {
      const { seq = -1, wholeBytes: bytes } = call.finished ?? {};
      call.resultCost = costs.get(seq);
      if (bytes !== undefined) cut.push({ session, call, bytes });
      // A subagent that has not finished is not named in its parent's log yet.
      const child = childSessionId(session, call.id);
      if (call.started && children.delete(child)) call.child = await read(child);
    }
    return timeline;
  }

  const timeline = await read(id);
  let room = wholeBytes;
  for (const [index, { session, call, bytes }] of cut.sort((a, b) => a.bytes - b.bytes).entries()) {
    const whole = await withLogView(store, session, (log) => log.getResult(call.id));
    // A call whose reply was lost may have had its id, and so its place, taken by a later one.
    if (whole === undefined || Buffer.byteLength(whole) !== bytes) continue;
    const share = Math.floor(room / (cut.length - index));
    call.whole = clip(mask(whole), share);
    call.clipped = bytes > share;
    room -= Math.min(bytes, share);
  }
  return timeline;
}

async function readIntact(log: LogView, mask: Mask, loggedBytes: number) {
  const { costs, take } = createResultWeigher();
  const sizes: number[] = [];
  let length = 0;
  let damage: string | undefined;
  try {
    for await (const entry of log.entries()) {
      // A store checks that an entry has its fields, and only folding it shows whether they hold what they should.
      try {
        take(entry);
      } catch {
        throw new DamagedLogError(`Entry ${entry.seq} of the log is damaged: a field holds the wrong kind of value.`);
      }
      addTextSizes(withoutBytes(entry), sizes);
      length += 1;
    }
  } catch (error) {
    if (!(error instanceof DamagedLogError)) throw error;
    damage = error.message;
  }
  const cutTo = findShare(sizes, loggedBytes);
  const show: Mask = cutTo === undefined ? mask : (text) => clip(mask(text), cutTo);
  const entries: Entry[] = [];
  for await (const entry of length > 0 ? log.entries() : []) {
    if (entries.push(maskEntry(withoutBytes(entry), show)) === length) break;
  }
  return { entries, costs, damage, cutTo };
}

function addTextSizes(entry: Entry, sizes: number[]): void {
  const values: unknown[] = [entry];
  for (const value of values) {
    if (typeof value === "string" && value.length > SHORT_BYTES) sizes.push(Buffer.byteLength(value));
    else if (typeof value === "object") for (const item of Object.values(value ?? {})) values.push(item);
  }
}

/** The size to cut the longest texts to, if all of them do not fit in `room`. */
function findShare(sizes: number[], room: number): number | undefined {
  let left = room;
  for (const [index, size] of sizes.sort((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return Math.max(SHORT_BYTES, share);
    left -= size;
  }
  return undefined;
}
