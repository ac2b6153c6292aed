import { textOf } from "./content.ts";
import type { CompactionEntry, Entry, EntryOf } from "./entries.ts";
import type { Event, RunResult } from "./events.ts";
import { apply } from "./fold.ts";
import type { Question } from "./question.ts";
import { emptyState, openQuestions, type State } from "./state.ts";

/** The entries that give no event of their own. */
type Silent =
  | "session"
  | "run"
  | "mode"
  | "settings"
  | "input"
  | "reply"
  | "decision"
  | "answer"
  | "grant"
  | "task"
  | "flow"
  | "stop";

const SHORTENED =
  "A message is too much for the model, so it was cut. The model can search and page through its whole text, " +
  "but does not see an image or a PDF that was left out.";
const CLEARED =
  "The attached images and PDFs are too much for one request, so the model is sent the oldest no more. " +
  "Attach again those that it still needs.";

/** Takes an entry into the state, and gives its public events. */
export function applyWithEvents(state: State, entry: Entry): Event[] {
  const events = eventsOfEntry(entry, state);
  apply(state, entry);
  if (entry.type !== "reply") return events;
  return [...events, { type: "usage", turns: state.run.turns, ...state.run.spend, contextTokens: state.tokens }];
}

/** A stored log as the events that its runs gave, with each reply's text whole. It folds the log into `state`. */
export async function* replayLog(
  entries: AsyncIterable<Entry>,
  state = emptyState(),
): AsyncGenerator<{ entry: Entry; events: Event[] }> {
  for await (const entry of entries) {
    const words = entry.type === "reply" ? wordsOfReply(entry) : [];
    yield { entry, events: [...words, ...applyWithEvents(state, entry)] };
  }
}

/** A reply's text and thinking, as the events that streamed them. */
export function wordsOfReply({ blocks }: EntryOf<"reply">): { type: "text" | "thinking"; text: string }[] {
  return blocks.flatMap((block) => (block.type !== "call" && block.text ? { type: block.type, text: block.text } : []));
}

/** `state` is the one just before the entry. */
function eventsOfEntry(entry: Entry, state: State): Event[] {
  switch (entry.type) {
    case "started":
    case "finished": {
      const { call, tool, arguments: args, parent } = entry;
      const earlier = state.calls.get(call);
      const lastAct = earlier?.started ?? (earlier?.question?.resume ? earlier.question : undefined);
      const announced = lastAct !== undefined && lastAct.seq > state.run.resumedSeq;
      const events: Event[] = announced ? [] : [{ type: "call", call, tool, arguments: args, parent }];
      if (entry.type === "started") return events;
      const { status, content } = entry;
      const durationMs = announced ? entry.at - lastAct.at : 0;
      const outcome = { status, isError: status !== "ok", text: textOf(content), durationMs };
      return [...events, { type: "call_result", call, tool, ...outcome, parent, ...(entry.app && { app: true }) }];
    }
    case "question":
      return [{ type: "question", call: entry.call, question: entry.question }];
    case "retry": {
      const { delayMs, message, fallback } = entry;
      return [{ type: "retry", attempt: state.run.failures.length + 1, delayMs, message, fallback }];
    }
    case "compaction": {
      const event = compactionEvent(entry);
      if (entry.files?.messages) return [event, { type: "warning", message: CLEARED }];
      return entry.shorten ? [event, { type: "warning", message: SHORTENED }] : [event];
    }
    default:
      entry.type satisfies Silent;
      return [];
  }
}

export function compactionEvent(entry: CompactionEntry): Extract<Event, { type: "compaction" }> {
  const { summary, shorten, before, after } = entry;
  const tier = shorten ? "messages" : summary === undefined ? "stubs" : "summary";
  return { type: "compaction", tier, before, after };
}

/** The result of the last run, which must have stopped. */
export function resultOf(state: State, servers: RunResult["servers"]): RunResult {
  const { run, session } = state;
  if (!run.stop || !session) throw new Error("A run that has not stopped has no result.");
  // A run that ended before any reply, as when a hook refuses its prompt, must not give the answer to an earlier one.
  const hasAnswer = run.turns > 0 || run.stop.reason === "completed" || run.stop.reason === "denied";
  return {
    type: "result",
    session: session.id,
    stop: run.stop.reason,
    text: hasAnswer ? state.answer : "",
    turns: run.turns,
    ...run.spend,
    durationMs: run.elapsedMs + run.stop.at - run.since,
    denied: [...run.stillDenied, ...run.denied],
    pending: openQuestions(state).map(({ call, question }) => waitingCall(state, call, question)),
    servers,
    error: run.stop.message,
  };
}

/** A question, with the call that it is about. */
export function waitingCall(state: State, call: string, question: Question): RunResult["pending"][number] {
  const about = question.kind === "approval" ? question : state.calls.get(call)?.decision;
  return { call, tool: about?.tool ?? "", arguments: about?.arguments ?? {}, question };
}
