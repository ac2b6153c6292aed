import type { Signals } from "../../../../adapters/store/postgres/signals.ts";
import { repeat } from "../../../../base/repeat.ts";
import type { Event } from "../../../../core/events.ts";
import type { Answer } from "../../../../core/question.ts";
import type { State } from "../../../../core/state.ts";
import { notWaiting } from "../../../../runtime/late-answer.ts";
import type { Feed, HeldQuestion } from "../events/feed.ts";
import { isUnfinished, type Words } from "../events/transcript.ts";

/** How often a process looks for what the others have done. */
export const POLL_MS = 250;

/** What a run has that is not in its log. */
interface Live {
  /** The `run` entry that it follows, and how many requests to the model have ended since. */
  run: number;
  requests: number;
  words: Words[];
  held?: Omit<HeldQuestion, "settle">;
}

/** How others steer a run of this process. */
export interface RunControl {
  cancel(user: string): void;
  held(): HeldQuestion | undefined;
}

export interface SharedRun {
  hear(event: Event, state: State): void;
  end(): void;
}

const answerTo = ({ at }: Pick<HeldQuestion, "at">) => `answer ${at}`;

/** Gives the function that lets other processes follow a run, answer its held question, and cancel it. */
export function createRunSharing(signals: Signals, closing: AbortSignal, onError: (error: unknown) => void) {
  const runs = new Map<string, { control: RunControl; live: Live; isChanged: boolean }>();

  async function exchange(): Promise<void> {
    if (runs.size === 0) return;
    const [changed, touched] = [new Map<string, Live>(), [] as string[]];
    for (const [session, run] of runs) {
      const held = run.control.held();
      const isNews = held?.at !== run.live.held?.at;
      run.live.held = held && { call: held.call, question: held.question, at: held.at, inClient: held.inClient };
      if (isNews) touched.push(session);
      if (isNews || run.isChanged) changed.set(session, run.live);
      run.isChanged = false;
    }
    if (changed.size > 0) await signals.publish("live", changed);
    for (const session of touched) await signals.touch(session);
    // A signal for a run that has ended meanwhile must not reach the session's next.
    const asked = new Map(runs);
    for (const { session, kind, value } of await signals.read([...asked.keys()], "live")) {
      const control = asked.get(session)?.control;
      const held = control?.held();
      if (kind === "cancel") control?.cancel(String(value));
      if (held && kind === answerTo(held)) await held.settle(value as Answer);
    }
  }
  void repeat(() => POLL_MS, closing, exchange, onError);

  return (session: string, control: RunControl): SharedRun => {
    const live: Live = { run: 0, requests: 0, words: [] };
    const run = { control, live, isChanged: false };
    runs.set(session, run);
    return {
      hear(event, state) {
        live.run = state.run.resumedSeq;
        if (event.type === "usage" || event.type === "retry") [live.requests, live.words] = [live.requests + 1, []];
        if (event.type !== "text" && event.type !== "thinking") return;
        const last = live.words.at(-1);
        if (last?.type === event.type) last.text += event.text;
        else live.words.push({ type: event.type, text: event.text });
        run.isChanged = true;
      },
      end: () => void (runs.get(session) === run && runs.delete(session)),
    };
  };
}

type Found = Awaited<ReturnType<Signals["read"]>>;

/** What the session's present run has published, without a question that has been answered since. */
function liveIn(found: Found, { run }: State): Live | undefined {
  const live = found.find(({ kind }) => kind === "live")?.value as Live | undefined;
  if (live?.run !== run.resumedSeq || run.stop) return undefined;
  const { held } = live;
  return held && found.some(({ kind }) => kind === answerTo(held)) ? { ...live, held: undefined } : live;
}

export async function readHeld(signals: Signals, session: string, state: State): Promise<Live["held"]> {
  return liveIn(await signals.read([session]), state)?.held;
}

/** Gives a feed the half-streamed reply and the held question of a run in another process. */
export async function readLive(signals: Signals, feed: Feed, isElsewhere: () => boolean): Promise<void> {
  const found = isUnfinished(feed) ? await signals.read([feed.id]) : [];
  if (!isElsewhere()) return;
  const live = liveIn(found, feed.state);
  const held = live?.held;
  if (!held) feed.held = undefined;
  else if (held.at !== feed.held?.at) {
    feed.held = { ...held, settle: (answer) => sendAnswer(signals, feed, held, answer) };
    // A subagent's question is not in this log.
    if (!feed.state.calls.has(held.call)) feed.notify({ type: "question", call: held.call, question: held.question });
  }
  if (live && live.requests === feed.requests) {
    const length = live.words.reduce((sum, { text }) => sum + text.length, 0);
    if (length > feed.draft.length) feed.draft = { words: live.words, length };
  }
  feed.wake();
}

async function sendAnswer(signals: Signals, feed: Feed, held: Pick<HeldQuestion, "at">, answer: Answer) {
  const isFirst = await signals.send(feed.id, answerTo(held), answer);
  if (feed.held?.at === held.at) feed.held = undefined;
  if (!isFirst) throw notWaiting(feed.id);
}
