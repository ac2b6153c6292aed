import type * as Api from "@anthropic-ai/sdk/resources/messages";
import type { Part } from "../../../core/content.ts";
import type { Block, CallResult, Message } from "../../../core/model.ts";
import { argumentsOf } from "../calls.ts";
import { claudeName } from "../catalog/index.ts";

export interface WireMessage {
  role: "user" | "assistant";
  content: Api.ContentBlockParam[];
}

/** The history as the Messages API takes it. `id` is the model that will read it. */
export function wireMessages(messages: readonly Message[], id: string): WireMessage[] {
  const wire = messages.map((message): WireMessage => {
    if (message.role === "user") return { role: "user", content: userContent(message.results, message.parts) };
    return { role: "assistant", content: assistantContent(message.blocks, readsThinkingOf(id, message.model)) };
  });
  return wire.filter((message) => message.content.length > 0);
}

/** One Claude model skips what it cannot read of another's thinking. Any other signature is refused. */
function readsThinkingOf(reader: string, writer: string): boolean {
  return reader === writer || [reader, writer].every(claudeName);
}

function userContent(results: CallResult[], parts: Part[]): Api.ContentBlockParam[] {
  // An error result may hold only text, so its files follow the results.
  const errorFiles = results
    .filter((result) => result.isError)
    .flatMap(({ content }) => content.filter((part) => !isText(part)));
  const content = [...results.map(resultBlock), ...[...errorFiles, ...parts].map(partBlock)];
  return content.length > 0 ? content : [{ type: "text", text: "(empty)" }];
}

function isText(part: Part): boolean {
  return part.type === "text";
}

function resultBlock({ id, content, isError }: CallResult): Api.ToolResultBlockParam {
  if (!isError) return { type: "tool_result", tool_use_id: id, content: content.map(partBlock) };
  const texts = content.filter(isText).map(partBlock);
  if (texts.length === 0) texts.push({ type: "text", text: "The call failed, with no message." });
  return { type: "tool_result", tool_use_id: id, content: texts, is_error: true };
}

function partBlock(part: Part): Api.TextBlockParam | Api.ImageBlockParam | Api.DocumentBlockParam {
  if (part.type === "text") return { type: "text", text: part.text };
  if (part.type === "document") {
    const title = part.name.slice(0, 500) || undefined;
    return { type: "document", title, source: { type: "base64", media_type: part.mediaType, data: part.data } };
  }
  const mediaType = part.mediaType as Api.Base64ImageSource["media_type"];
  return { type: "image", source: { type: "base64", media_type: mediaType, data: part.data } };
}

function assistantContent(blocks: Block[], withThinking: boolean): Api.ContentBlockParam[] {
  const content = blocks.map((block) => replayed(block, withThinking)).filter((block) => block !== undefined);
  // A message may not end in thinking, which a reply that was cut off can.
  while (content.at(-1)?.type.endsWith("thinking")) content.pop();
  return content;
}

function replayed(block: Block, withThinking: boolean): Api.ContentBlockParam | undefined {
  if (block.type === "text") return /\S/.test(block.text) ? { type: "text", text: block.text } : undefined;
  if (block.type === "call")
    return { type: "tool_use", id: block.id, name: block.name, input: argumentsOf(block) ?? {} };
  if (!withThinking) return undefined;
  const { signature, redacted } = block.extra ?? {};
  if (typeof redacted === "string") return { type: "redacted_thinking", data: redacted };
  return typeof signature === "string" ? { type: "thinking", thinking: block.text, signature } : undefined;
}
