import type { LoggedPart } from "./content.ts";
import type { Declined } from "./declined.ts";
import type { Ending, EntryOf, Flags, InputEntry } from "./entries.ts";
import { emptyFlow, type Flow } from "./flow.ts";
import type { ServerInstance } from "./lost-state.ts";
import type { CallBlock } from "./model.ts";
import type { Grant } from "./question.ts";
import type { Denial } from "./tool.ts";
import { NO_SPEND, type Spend } from "./usage.ts";

/** All that a session's entries say, in the form that choosing the next step needs. */
export interface State {
  /** How many entries there are, and the time of the last. */
  seq: number;
  at: number;
  session?: EntryOf<"session">;
  settings?: EntryOf<"settings">;
  /** The conversation, as compaction has left it. */
  history: HistoryItem[];
  calls: Map<string, CallState>;
  past: PastCalls;
  /** The calls in `calls` that a tool has made, and that have ended. */
  nested: string[];
  /** Calls that began while a reply was streaming. If the reply is lost, so are they. */
  early: string[];
  /** The turns of all of its runs, and what they spent. */
  replies: number;
  /** The last reply that was no refusal, and the model whose refusal has followed it since the user last wrote. */
  acceptedSeq: number;
  refusedBy?: string;
  /** For each model that has answered nothing since it refused: the `acceptedSeq` at its first refusal. */
  refusingSince: Map<string, number>;
  spend: Spend;
  /** Thinking from before this `seq` is not sent again: it was signed for a prompt that has since changed. */
  thinkingFrom: number;
  /** The size of the next prompt: the service's last figure, and estimates for what is newer. */
  tokens: number;
  /** The answer so far: the text of the last reply without calls, and of the cut ones that it continues. */
  answer: string;
  grants: Grant[];
  flow: Flow;
  /** The newest result for each `keep` key. */
  kept: Map<string, EntryOf<"finished">>;
  /** The instances of servers that calls have used, by id, until the model is told of their end. */
  instances: Map<string, ServerInstance>;
  run: RunState;
  /** How the last run ended, unless the model has replied or the user has written since. */
  lastStop?: EntryOf<"stop">;
}

export type HistoryItem = Input | Round;

export interface Input extends Pick<InputEntry, "stopHook" | "refusedFrom"> {
  type: "input";
  seq: number;
  /** `answered` stands where a summary took away the reply that ended a request. */
  source: InputEntry["source"] | "summary" | "answered";
  parts: LoggedPart[];
  /** The message as it was sent, if `parts` are cut. */
  whole?: LoggedPart[];
}

/** A reply and its calls. */
export interface Round {
  type: "round";
  seq: number;
  reply: EntryOf<"reply">;
  calls: { block: CallBlock; state: CallState }[];
  /** The first of its calls, or of theirs, that was declined. */
  declined?: Declined & { tool: string };
}

/** The newest entry of each kind about one call. */
export interface CallState {
  decision?: EntryOf<"decision">;
  question?: EntryOf<"question">;
  answer?: EntryOf<"answer">;
  /** The `seq` of the first stop that its unanswered question has caused. */
  waitsSince?: number;
  /** Why the questions that its server asked were declined. */
  reasons?: Declined[];
  started?: EntryOf<"started">;
  task?: EntryOf<"task">;
  finished?: EntryOf<"finished">;
}

/** What is left of the calls that are out of `calls`. */
interface PastCalls {
  /** The `seq` of each one's result, by its id. */
  results: Map<string, number>;
  /** The newest version of each file that one of them showed or wrote. */
  files: Map<string, { seq: number; version: string }>;
  masked: boolean;
}

export interface RunState {
  /** The entry with which the run began, and the one with which this process took it up. */
  seq: number;
  resumedSeq: number;
  flags: Flags;
  site?: string;
  /** When this process took the run up, and how long the run had taken before that. */
  since: number;
  elapsedMs: number;
  turns: number;
  spend: Spend;
  /** The failures of the current model since its last reply. */
  failures: EntryOf<"retry">[];
  /** How many models have given up. */
  fallbacks: number;
  /** Replies in a row that were cut off. */
  cuts: number;
  /** Replies in a row that ended with neither an answer nor a call. */
  blanks: number;
  /** How often `stop` hooks sent the model back: `times` since the user's last message, `idle` since its last call. */
  sentBack?: { times: number; idle: number; last: EntryOf<"input"> };
  /** The service has said that the prompt, as it stands, does not fit. */
  overflow: boolean;
  denied: Denial[];
  /** Calls of earlier runs for the same message that lacked approval, and that have not been tried again. */
  stillDenied: Denial[];
  /** How the run is to end, once its open calls are answered. */
  ending?: Ending;
  stop?: EntryOf<"stop">;
}

export function emptyRun(): RunState {
  return {
    seq: 0,
    resumedSeq: 0,
    flags: {},
    since: 0,
    elapsedMs: 0,
    turns: 0,
    spend: NO_SPEND,
    failures: [],
    fallbacks: 0,
    cuts: 0,
    blanks: 0,
    overflow: false,
    denied: [],
    stillDenied: [],
  };
}

export function emptyState(): State {
  return {
    seq: 0,
    at: 0,
    history: [],
    calls: new Map(),
    past: { results: new Map(), files: new Map(), masked: false },
    nested: [],
    early: [],
    replies: 0,
    acceptedSeq: 0,
    refusingSince: new Map(),
    spend: NO_SPEND,
    thinkingFrom: 0,
    tokens: 0,
    answer: "",
    grants: [],
    flow: emptyFlow(),
    kept: new Map(),
    instances: new Map(),
    run: emptyRun(),
  };
}

export function lastRound(state: State): Round | undefined {
  return state.history.findLast((item) => item.type === "round");
}

/** The calls that have no result yet. Only the last reply can have any. */
export function openCalls(state: State): Round["calls"] {
  return lastRound(state)?.calls.filter((call) => !call.state.finished) ?? [];
}

/** The questions of open calls that nobody has answered. */
export function openQuestions(state: State): EntryOf<"question">[] {
  return openCalls(state).flatMap(({ state: call }) => (call.question && !call.answer ? [call.question] : []));
}

export function hasPrompt(state: State): boolean {
  return state.history.some((item) => item.type === "input" && item.source === "user");
}

/** The calls that were refused because nobody was there to approve them, and that have not been made since. */
export function unapprovedCalls({ run }: State): Denial[] {
  return [...run.stillDenied, ...run.denied.filter((denial) => denial.unasked)];
}

/** Whether the conversation ends with a whole reply that says something, and asks for nothing. */
export function isAnswered(state: State): boolean {
  if (state.answer.trim() === "") return false;
  const [before, last] = [state.history.at(-2), state.history.at(-1)];
  if (last?.type === "round") return last.reply.stop === "end" && last.calls.length === 0;
  return last?.source === "summary" && before?.type === "input" && before.source === "answered";
}
