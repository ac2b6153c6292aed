import { withLogView } from "../../adapters/store/sessions.ts";
import { clip } from "../../base/clip.ts";
import { UsageError } from "../../base/errors.ts";
import type { Mask } from "../../base/secrets.ts";
import { count } from "../../base/units.ts";
import { withoutBytes } from "../../core/files.ts";
import type { LogView, Store } from "../../core/log.ts";
import { childSessionId } from "../../core/session-id.ts";
import { buildTimeline } from "./build-timeline.ts";
import { maskEntry } from "./mask.ts";
import { type LogPart, SHORT_BYTES, surveyLog } from "./survey.ts";
import type { SessionTimeline, TimelineCall } from "./timeline.ts";

/** What one page holds. A session's subagents together may have as many entries and logged bytes again. */
const LIMITS = {
  /** A longer log is divided into parts of this many entries. */
  entries: 10_000,
  /** Of the log's long texts. Past it, each is cut to an equal share, but not to less than a short one. */
  loggedBytes: 64 * 2 ** 20,
  /** Of whole results. Past it, the largest lose their middles. */
  wholeBytes: 64 * 2 ** 20,
};

type Options = Partial<typeof LIMITS> & { part?: number };
type Survey = Awaited<ReturnType<typeof surveyLog>>;

/** Reads a session and its subagents', masked. Of a damaged log it gives the start, and of a long one a part: by default the last. */
export async function readTimeline(store: Store, id: string, mask: Mask, options?: Options): Promise<SessionTimeline> {
  const limits = { ...LIMITS, ...options };
  const children = new Set((await store.list(`${id}.`)).map((child) => child.id));
  const cut: { session: string; call: TimelineCall; bytes: number }[] = [];
  const forChildren = { entries: limits.entries, bytes: limits.loggedBytes };

  async function readPart(session: string, log: LogView, survey: Survey, number: number): Promise<SessionTimeline> {
    const { parts, costs, damage, turns, spend, stop } = survey;
    const part = parts[number - 1];
    if (!part) throw new UsageError(`The report of ${id} has ${count(parts.length, "part")}, and no part ${number}.`);
    const cutTo = findShare(part.sizes, limits.loggedBytes);
    const entries = await readMasked(log, part, cutTo === undefined ? mask : (text) => clip(mask(text), cutTo));
    const timeline = { ...buildTimeline(session, entries, part.turnsBefore), damage: damage && mask(damage), cutTo };
    if (parts.length > 1) {
      timeline.part = { number, of: parts.length, turns, spend };
      timeline.stop = stop && maskEntry(stop, mask);
    }
    for (const call of timeline.calls) {
      const { seq = -1, wholeBytes: bytes } = call.finished ?? {};
      call.resultCost = costs.get(seq);
      if (bytes !== undefined) cut.push({ session, call, bytes });
    }
    return timeline;
  }

  async function readChild(session: string, log: LogView): Promise<SessionTimeline | undefined> {
    const survey = await surveyLog(log, Infinity);
    const [{ length = 0, sizes = [] } = {}] = survey.parts;
    const bytes = sizes.reduce((sum, size) => sum + size, 0);
    if (length > forChildren.entries || bytes > forChildren.bytes) return undefined;
    forChildren.entries -= length;
    forChildren.bytes -= bytes;
    return readPart(session, log, survey, 1);
  }

  async function addChildren({ id: session, calls }: SessionTimeline): Promise<void> {
    for (const call of calls) {
      // A subagent that has not finished is not named in its parent's log yet.
      const child = childSessionId(session, call.id);
      if (!call.started || !children.delete(child)) continue;
      call.child = await withLogView(store, child, (log) => readChild(child, log));
      if (call.child) await addChildren(call.child);
      else call.childLeftOut = child;
    }
  }

  const timeline = await withLogView(store, id, async (log) => {
    const survey = await surveyLog(log, limits.entries);
    return readPart(id, log, survey, limits.part ?? survey.parts.length);
  });
  await addChildren(timeline);
  let room = limits.wholeBytes;
  for (const [index, { session, call, bytes }] of cut.sort((a, b) => a.bytes - b.bytes).entries()) {
    const whole = await withLogView(store, session, (log) => log.getResult(call.id));
    // A call whose reply was lost may have had its id, and so its place, taken by a later one.
    if (whole === undefined || Buffer.byteLength(whole) !== bytes) continue;
    const share = Math.floor(room / (cut.length - index));
    // A slice of a text keeps all of it in memory, and a copy does not.
    call.whole = structuredClone(clip(mask(whole), share));
    call.clipped = bytes > share;
    room -= Math.min(bytes, share);
  }
  return timeline;
}

async function readMasked(log: LogView, { from, length, context }: LogPart, mask: Mask) {
  const entries = context.map((entry) => maskEntry(entry, mask));
  for await (const entry of length > 0 ? log.entries(from) : []) {
    if (entries.push(maskEntry(withoutBytes(entry), mask)) === context.length + length) break;
  }
  return entries;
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
