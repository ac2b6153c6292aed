import type { CallResultEvent } from "../../../../../../core/events.ts";
import type { Question } from "../../../../../../core/question.ts";
import type { Progress } from "../../../../../../core/tool.ts";
import { describeCompaction, describeRetry } from "../../../../../describe.ts";
import type { ServiceEvent } from "../../../wire.ts";
import { describeAnswer, describeEnding } from "./describe.ts";

type EventOf<Type> = Extract<ServiceEvent, { type: Type }>;

export type CallItem = EventOf<"call"> & { progress?: Progress; result?: CallResultEvent };

type Content =
  | EventOf<"prompt">
  | CallItem
  | { type: "text" | "thinking"; text: string }
  | { type: "note"; text: string; tone?: "warn" | "bad" };

/** One thing on the screen. It keeps its key as it changes. */
export type Item = Content & { key: number };

export interface Conversation {
  items: Item[];
  nextKey: number;
  /** The keys of the reply that is still streaming, which a retry takes back. */
  streaming: number[];
  /** The key of the first call that this reply has started. Its text belongs above that. */
  earlyCall?: number;
  questions: Map<string, Question>;
  /** What a local model is doing before it can answer. */
  loading?: string;
}

export const EMPTY_CONVERSATION: Conversation = { items: [], nextKey: 0, streaming: [], questions: new Map() };

/** Items that do not change stay the same objects, so they are not drawn again. */
export function withEvents(before: Conversation, events: ServiceEvent[]): Conversation {
  const { items, streaming, questions } = before;
  const after = { ...before, items: [...items], streaming: [...streaming], questions: new Map(questions) };
  for (const event of events) applyEvent(after, event);
  return after;
}

function applyEvent(conversation: Conversation, event: ServiceEvent): void {
  const add = (content: Content) => conversation.items.push({ ...content, key: conversation.nextKey++ });
  const note = (text: string, tone?: "warn" | "bad") => add({ type: "note", text, tone });
  conversation.loading = event.type === "loading" ? event.text : undefined;
  if (event.type === "retry" || event.type === "discard") {
    conversation.items = conversation.items.filter(({ key }) => !conversation.streaming.includes(key));
  }
  if (["retry", "discard", "usage", "result", "prompt"].includes(event.type)) {
    conversation.streaming = [];
    conversation.earlyCall = undefined;
  }

  switch (event.type) {
    case "prompt":
      add(event);
      break;
    case "text":
    case "thinking":
      addWords(conversation, event);
      break;
    case "call":
      if ("early" in event) conversation.earlyCall ??= conversation.nextKey;
      // A call that goes on after a question is told of again.
      if (!updateCall(conversation, event.call, event)) add(event);
      break;
    case "progress":
      updateCall(conversation, event.call, { progress: event });
      break;
    case "call_result":
      updateCall(conversation, event.call, { result: event });
      break;
    case "question":
      conversation.questions.set(event.call, event.question);
      break;
    case "answer":
      note(describeAnswer(event, conversation.questions.get(event.call)), event.accept ? undefined : "warn");
      // A later answer for this call is to another question, such as the server's own.
      conversation.questions.delete(event.call);
      break;
    case "cancel":
      note(`${event.user} cancelled the run.`);
      break;
    case "retry":
      note(describeRetry(event), "warn");
      break;
    case "compaction":
      note(describeCompaction(event));
      break;
    case "server":
      if (event.status === "failed") note(event.message ?? `The server ${event.name} has failed.`, "bad");
      break;
    case "warning":
    case "error":
      note(event.message, event.type === "error" ? "bad" : "warn");
      break;
    case "notice":
      note(event.text);
      break;
    case "result":
      if (event.stop === "completed" || event.stop === "waiting") break;
      note(describeEnding(event), event.stop === "interrupted" ? "warn" : "bad");
      break;
    default:
      event.type satisfies "session" | "usage" | "loading" | "discard";
  }
}

/** Adds to the last piece of the reply that is streaming, or starts one of another kind. */
function addWords(conversation: Conversation, { type, text }: { type: "text" | "thinking"; text: string }): void {
  const { items, streaming, earlyCall } = conversation;
  const indexOf = (wanted?: number) => (wanted === undefined ? -1 : items.findLastIndex(({ key }) => key === wanted));
  const index = indexOf(streaming.at(-1));
  const last = items[index];
  if (last?.type === type) {
    items[index] = { ...last, text: last.text + text };
    return;
  }
  const key = conversation.nextKey++;
  const above = indexOf(earlyCall);
  items.splice(above < 0 ? items.length : above, 0, { type, text, key });
  streaming.push(key);
}

/** Changes a call that has no result yet, if there is one. */
function updateCall({ items }: Conversation, call: string, change: Partial<CallItem>): boolean {
  const index = items.findLastIndex((item) => item.type === "call" && item.call === call);
  const item = items[index];
  if (item?.type !== "call" || item.result) return false;
  items[index] = { ...item, ...change };
  return true;
}
