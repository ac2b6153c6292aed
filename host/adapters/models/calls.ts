import { randomBytes } from "node:crypto";
import type { JsonObject } from "../../base/json.ts";
import type { CallBlock, Delta, Message } from "../../core/model.ts";
import { parseObject } from "./json.ts";

/** The strictest limits among the services, which are OpenAI's. */
const ID_LENGTH = 40;
const NAME_LENGTH = 64;

export function newCallId(): string {
  return `call_${randomBytes(12).toString("hex")}`;
}

/** Returns a function that sends the `call` delta of each call that has become whole, in order and once. */
export function callAnnouncer(listen: (delta: Delta) => void): (calls: readonly CallBlock[]) => void {
  let sent = 0;
  return (calls) => {
    for (let call = calls[sent]; call && parseObject(call.input); call = calls[++sent]) listen({ type: "call", call });
  };
}

const parsed = new WeakMap<CallBlock, JsonObject | undefined>();

/** A finished call's arguments, if they are a JSON object. Every request sends the call again, so they are parsed once. */
export function argumentsOf(call: CallBlock): Readonly<JsonObject> | undefined {
  if (!parsed.has(call)) parsed.set(call, parseObject(call.input));
  return parsed.get(call);
}

/**
 * The history with call ids and names that every service accepts, whichever model wrote them.
 * An id depends only on what comes before it, so a longer history keeps the ids of a shorter one.
 * The model `reader` gets its own ids back as it gave them: Kimi writes its next call after their pattern,
 * and a gateway may keep a signature in one.
 */
export function withValidCalls(messages: readonly Message[], reader?: string): Message[] {
  const used = new Set<string>();
  let awaited: string[] = [];
  return messages.map((message) => {
    if (message.role === "user") {
      if (message.results.every((result, at) => result.id === awaited[at])) return message;
      return {
        ...message,
        results: message.results.map((result, at) => ({ ...result, id: awaited[at] ?? result.id })),
      };
    }
    awaited = [];
    const blocks = message.blocks.map((block) => {
      if (block.type !== "call") return block;
      const isOwn = message.model === reader && /^[!-~]+$/.test(block.id);
      let id = isOwn ? block.id : identifier(block.id, ID_LENGTH);
      for (let copy = used.size; used.has(id); copy++) id = `${identifier(block.id, ID_LENGTH - 10)}_${copy}`;
      used.add(id);
      awaited.push(id);
      const name = identifier(block.name, NAME_LENGTH);
      return id === block.id && name === block.name ? block : { ...block, id, name };
    });
    return { ...message, blocks };
  });
}

function identifier(text: string, length: number): string {
  return text.replace(/[^\w-]/g, "_").slice(0, length) || "unnamed";
}
