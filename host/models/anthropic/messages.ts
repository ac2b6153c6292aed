import type * as Api from "@anthropic-ai/sdk/resources/messages";
import type { Part } from "../../core/content.ts";
import type { Block, CallResult, Message } from "../../core/model.ts";
import { parseObject } from "../json.ts";

export interface WireMessage {
  role: "user" | "assistant";
  content: Api.ContentBlockParam[];
}

/** The history as the Messages API takes it. `id` is the model that will read it. */
export function wireMessages(messages: readonly Message[], id: string): WireMessage[] {
  return messages.flatMap((message): WireMessage[] => {
    if (message.role === "user") return [{ role: "user", content: userContent(message.results, message.parts) }];
    const content = assistantContent(message.blocks, readsThinkingOf(id, message.model));
    return content.length > 0 ? [{ role: "assistant", content }] : [];
  });
}

/** One Claude model skips what it cannot read of another's thinking. Any other signature is refused. */
function readsThinkingOf(reader: string, writer: string): boolean {
  return reader === writer || [reader, writer].every((id) => id.startsWith("anthropic/claude-"));
}

function userContent(results: CallResult[], parts: Part[]): Api.ContentBlockParam[] {
  // An error result may hold only text, so its files follow the results.
  const errorFiles = results.flatMap((result) => (result.isError ? result.content.filter((p) => !isText(p)) : []));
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
  const content = blocks.flatMap((block): Api.ContentBlockParam[] => {
    if (block.type === "text") return /\S/.test(block.text) ? [{ type: "text", text: block.text }] : [];
    if (block.type === "call") {
      return [{ type: "tool_use", id: block.id, name: block.name, input: parseObject(block.input) ?? {} }];
    }
    const { signature, redacted } = (withThinking && block.extra) || {};
    if (typeof redacted === "string") return [{ type: "redacted_thinking", data: redacted }];
    return typeof signature === "string" && signature ? [{ type: "thinking", thinking: block.text, signature }] : [];
  });
  // A message may not end in thinking, which a reply that was cut off can.
  return content.slice(0, content.findLastIndex((block) => !block.type.endsWith("thinking")) + 1);
}
