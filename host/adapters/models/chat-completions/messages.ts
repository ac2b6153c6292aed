import type * as Api from "openai/resources/chat/completions";
import { formatModel } from "../../../../config/model.ts";
import type { HttpModel } from "../../../../config/types.ts";
import { fieldsOf, listOf } from "../../../base/data.ts";
import type { JsonObject } from "../../../base/json.ts";
import type { Part } from "../../../core/content.ts";
import type { Block, CallBlock, Message } from "../../../core/model.ts";
import { argumentsOf } from "../calls.ts";
import { splitUserTurn } from "../openai/user-turn.ts";

/** Gemini's documented stand-in for the signature of a call that it did not make. */
const UNSIGNED = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

type WireMessage = Api.ChatCompletionMessageParam;

/** The history as chat completions take it. */
export function wireMessages(messages: Message[], model: HttpModel): WireMessage[] {
  return messages.flatMap((message) => {
    if (message.role === "assistant")
      return assistantMessage(message.blocks, message.model === formatModel(model), model);
    const { results, content } = splitUserTurn(message);
    const wire = results.map(({ id, text }): WireMessage => ({ role: "tool", tool_call_id: id, content: text }));
    if (!content) return wire;
    return [
      ...wire,
      { role: "user", content: Array.isArray(content) ? content.map((part) => wirePart(part, model)) : content },
    ];
  });
}

function wirePart(part: Part, { preset }: HttpModel): Api.ChatCompletionContentPart {
  if (part.type === "text") return { type: "text", text: part.text };
  const url = `data:${part.mediaType};base64,${part.data}`;
  if (part.type === "image" || preset.pdfAs === "image_url") return { type: "image_url", image_url: { url } };
  return { type: "file", file: { filename: part.name, file_data: url } };
}

function assistantMessage(blocks: Block[], isOwn: boolean, { provider }: HttpModel): WireMessage[] {
  const content = blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
  const calls = blocks.filter((block) => block.type === "call").map((call) => wireCall(call, isOwn));
  if (calls.length === 0 && !/\S/.test(content)) return [];
  if (provider === "gemini" && calls[0]) calls[0] = { ...UNSIGNED, ...calls[0] };
  const message: WireMessage = {
    role: "assistant",
    content,
    // DeepSeek wants the field even on a message that it did not write.
    ...(provider === "deepseek" && { reasoning_content: "" }),
    ...(isOwn && reasoningOf(blocks)),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
  return [message];
}

function wireCall(call: CallBlock, isOwn: boolean): Api.ChatCompletionMessageFunctionToolCall {
  const { id, name, input, extra } = call;
  return {
    ...(isOwn && extra?.extra_content !== undefined && { extra_content: extra.extra_content }),
    id,
    type: "function",
    function: { name, arguments: argumentsOf(call) ? input : "{}" },
  };
}

/** Reasoning goes back under the name that it came with. */
function reasoningOf(blocks: Block[]): JsonObject {
  const thinking = blocks.find((block) => block.type === "thinking");
  const { field, details } = thinking?.extra ?? {};
  // Claude refuses thinking that has no signature, which a reply that was cut off can hold.
  if (listOf(details).map(fieldsOf).some(isUnsigned)) return {};
  return {
    ...(typeof field === "string" && { [field]: thinking?.text }),
    ...(details !== undefined && { reasoning_details: details }),
  };
}

function isUnsigned({ type, format, signature }: JsonObject): boolean {
  return type === "reasoning.text" && format === "anthropic-claude-v1" && !signature;
}
