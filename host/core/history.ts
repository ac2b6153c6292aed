import { isStored, type LoggedPart, type Part, type StoredFile } from "./content.ts";
import type { EntryOf } from "./entries.ts";
import type { Block, Message } from "./model.ts";
import type { HistoryItem, Round, State } from "./state.ts";
import { partsTokens, textTokens, toolTokens } from "./tokens.ts";

/** The conversation as the model is sent it. Between compactions, each result of this extends the one before. */
export function messagesOf({ history, thinkingFrom }: State, files: WeakMap<StoredFile, Part[]>): Message[] {
  const withFiles = (parts: LoggedPart[]): Part[] =>
    parts.every((part): part is Part => !isStored(part))
      ? parts
      : parts.flatMap((part) => (isStored(part) ? (files.get(part) ?? []) : part));
  const messages: Message[] = [];
  const userTurn = () => {
    const last = messages.at(-1);
    if (last?.role === "user") return last;
    const next: Message = { role: "user", results: [], parts: [] };
    messages.push(next);
    return next;
  };
  for (const item of history) {
    if (item.type === "input") {
      userTurn().parts.push(...withFiles(item.parts));
      continue;
    }
    const blocks = replayable(item, item.seq > thinkingFrom);
    if (blocks.length > 0) messages.push({ role: "assistant", blocks, model: item.reply.model });
    for (const { block, state } of item.calls) {
      if (!state.finished) throw new Error(`Call ${block.id} has no result, so the conversation cannot be sent.`);
      userTurn().results.push({
        id: block.id,
        content: withFiles(state.finished.content),
        isError: state.finished.status !== "ok",
      });
    }
  }
  return messages;
}

/** Services refuse blank text, and a message that ends in thinking. */
function replayable({ reply }: Round, withThinking: boolean): Block[] {
  const blocks = reply.blocks.filter((block) => {
    if (block.type === "thinking") return withThinking;
    return block.type === "call" || block.text.trim() !== "";
  });
  return blocks.slice(0, blocks.findLastIndex((block) => block.type !== "thinking") + 1);
}

export function replyText({ blocks }: { blocks: Block[] }): string {
  return blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
}

/** An estimate, without thinking: compaction drops all of that anyway. */
export function itemTokens(item: HistoryItem): number {
  if (item.type === "input") return partsTokens(item.parts);
  let tokens = textTokens(replyText(item.reply));
  for (const { block, state } of item.calls) {
    tokens += textTokens(block.id + block.name + block.input) + partsTokens(state.finished?.content ?? []);
  }
  return tokens;
}

export function historyTokens(items: readonly HistoryItem[]): number {
  return items.reduce((sum, item) => sum + itemTokens(item), 0);
}

export function settingsTokens(settings: EntryOf<"settings"> | undefined): number {
  return settings ? settings.tools.reduce((sum, tool) => sum + toolTokens(tool), textTokens(settings.system)) : 0;
}
