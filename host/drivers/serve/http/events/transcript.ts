import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../../../base/json.ts";
import { type Mask, maskValue } from "../../../../base/secrets.ts";
import { textOf } from "../../../../core/content.ts";
import type { Entry, EntryOf } from "../../../../core/entries.ts";
import { emptyState, openQuestions, type State } from "../../../../core/state.ts";
import { applyWithEvents, resultOf, waitingCall, wordsOfReply } from "../../../../core/to-events.ts";
import { isUserMessage } from "../../../../core/user-messages.ts";
import { hasLateAnswer } from "../../../../runtime/late-answer.ts";
import type { Pending, ServiceEvent } from "../wire.ts";

export type Words = { type: "text" | "thinking"; text: string };

/** What one entry tells a follower. */
export interface Step {
  /** Set if the entry ends a request to the model: all that is kept of what that said. */
  words?: Words[];
  events: ServiceEvent[];
  outputSchema?: JsonObject;
}

/** A session's log, folded for the service. */
export interface Transcript {
  state: State;
  /** How many requests to the model have ended since the last `run` entry. */
  requests: number;
  /** Some run of it came through the service, or left its approvals to someone else. */
  isShared: boolean;
  /** The last run, if it is the service's. It is `taken` once the log holds all that is needed to carry it on. */
  request?: { entry: EntryOf<"run">; isTaken: boolean; isQueued?: boolean };
  /** How many entries there are up to the last stop that ended a run. */
  settled: number;
  /** The idempotency keys of the requests that were taken, each with its body's digest and its `run` entry. */
  keys: Map<string, { body?: string; seq: number }>;
  /** When each question of the last reply was first asked as it now stands, by its call. */
  askedAt: Map<string, number>;
}

export function emptyTranscript(): Transcript {
  return { state: emptyState(), requests: 0, isShared: false, settled: 0, keys: new Map(), askedAt: new Map() };
}

export async function foldTranscript(entries: AsyncIterable<Entry>, mask: Mask): Promise<Transcript> {
  const transcript = emptyTranscript();
  for await (const entry of entries) addEntry(transcript, entry, mask);
  return transcript;
}

export function addEntry(transcript: Transcript, entry: Entry, mask: Mask): Step {
  const { state } = transcript;
  const markEarly = (event: ServiceEvent): ServiceEvent =>
    event.type === "call" && state.early.includes(event.call) ? { ...event, early: true } : event;
  trackQuestion(transcript, entry);
  const events = [...applyWithEvents(state, entry).map(markEarly), ...conversationEvents(entry, transcript, mask)];
  const words = wordsOf(entry);
  if (words) transcript.requests = entry.type === "run" ? 0 : transcript.requests + 1;
  trackRequest(transcript, entry);
  return { words, events, outputSchema: entry.type === "stop" ? state.run.flags.outputSchema : undefined };
}

/** A call is asked anew whenever one beside it is answered. If nothing in it has changed, it is the same question. */
function trackQuestion({ state, askedAt }: Transcript, entry: Entry): void {
  if (entry.type === "reply") askedAt.clear();
  if (entry.type !== "question") return;
  const { question: before, answer } = state.calls.get(entry.call) ?? {};
  // An entry that was read from the log has lost its undefined keys.
  const asLogged = ({ question, change }: EntryOf<"question">) => JSON.parse(JSON.stringify({ question, change }));
  const isRepeat = before && !answer && isDeepStrictEqual(asLogged(before), asLogged(entry));
  if (!isRepeat) askedAt.set(entry.call, entry.at);
}

function trackRequest(transcript: Transcript, entry: Entry): void {
  const { state } = transcript;
  if (entry.type === "session") transcript.isShared = entry.direct === true && entry.user !== undefined;
  // What a fork has copied was asked of another session.
  if (entry.type === "run" && entry.seq >= (state.session?.copied ?? 0)) {
    transcript.isShared ||= entry.caller !== undefined || entry.flags.onAsk === "wait";
    transcript.request = entry.caller && { entry, isTaken: entry.continues === true };
  }
  if (entry.type === "stop" && !entry.handedOver) transcript.settled = state.seq;
  const { request } = transcript;
  const isPrompt = isUserMessage(entry);
  const isQueued = entry.type === "run" && entry.caller?.queued === true;
  if (!request || !(isPrompt || isQueued || (entry.type === "stop" && entry.reason === "hook_stopped"))) return;
  request.isTaken = true;
  request.isQueued = isQueued;
  const { key, body } = request.entry.caller ?? {};
  if (key) transcript.keys.set(key, { body, seq: request.entry.seq });
}

/** Whether the last run is the service's, and has yet to end: it is under way, or a restart cut it short. */
export function isUnfinished({ request, state }: Transcript): boolean {
  return request?.isTaken === true && (!state.run.stop || state.run.stop.handedOver === true || hasLateAnswer(state));
}

export function loggedPending({ state, askedAt }: Transcript): Pending[] {
  return openQuestions(state).map(({ call, question, at }) => ({
    ...waitingCall(state, call, question),
    askedAt: askedAt.get(call) ?? at,
  }));
}

function wordsOf(entry: Entry): Words[] | undefined {
  if (entry.type === "retry" || entry.type === "run" || entry.type === "stop") return [];
  return entry.type === "reply" ? wordsOfReply(entry) : undefined;
}

function conversationEvents(entry: Entry, transcript: Transcript, mask: Mask): ServiceEvent[] {
  const { state } = transcript;
  const { at } = entry;
  if (isUserMessage(entry)) {
    return [{ type: "prompt", text: mask(textOf(entry.parts)), user: state.run.flags.user, at }];
  }
  if (entry.type === "answer") {
    const { call, user, answer, by } = entry;
    const said = answer.accept ? { content: answer.content } : { reason: answer.reason };
    return [
      {
        type: "answer",
        call,
        accept: answer.accept,
        ...maskValue(said, mask),
        user,
        ...(by === "client" && { by }),
        at,
      },
    ];
  }
  if (entry.type !== "stop" || entry.handedOver) return [];
  const result = { ...resultOf(state, {}), pending: loggedPending(transcript) };
  return entry.user === undefined ? [result] : [{ type: "cancel", user: entry.user, at }, result];
}
