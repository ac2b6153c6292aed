import type * as Api from "openai/resources/responses/responses";
import type { Part } from "../../../core/content.ts";
import type { Block, Message } from "../../../core/model.ts";
import { argumentsOf } from "../calls.ts";
import { splitUserTurn } from "../openai/user-turn.ts";

/** What a block keeps of its item. Reasoning keeps all of it. */
export type ItemExtra = Partial<Pick<Api.ResponseOutputMessage, "id" | "phase">> & { item?: Api.ResponseReasoningItem };

/** The history as the Responses API takes it. `id` is the model that will read it. */
export function inputItems(messages: Message[], id: string): Api.ResponseInputItem[] {
  return messages.flatMap((message) => {
    if (message.role === "assistant") return assistantItems(message.blocks, message.model === id);
    const { results, content } = splitUserTurn(message);
    const items = results.map(
      ({ id, text }): Api.ResponseInputItem => ({ type: "function_call_output", call_id: id, output: text }),
    );
    if (!content) return items;
    return [
      ...items,
      { type: "message", role: "user", content: Array.isArray(content) ? content.map(inputPart) : content },
    ];
  });
}

function inputPart(part: Part): Api.ResponseInputContent {
  if (part.type === "text") return { type: "input_text", text: part.text };
  const url = `data:${part.mediaType};base64,${part.data}`;
  if (part.type === "image") return { type: "input_image", image_url: url, detail: "auto" };
  return { type: "input_file", filename: part.name, file_data: url };
}

/** An item's id ties it to the reasoning before it, and the service refuses either without the other. */
function assistantItems(blocks: Block[], isOwn: boolean): Api.ResponseInputItem[] {
  const extraOf = (block: Block): ItemExtra => (isOwn && block.extra) || {};
  const withIds = blocks.some((block) => extraOf(block).item);
  const items = blocks.flatMap((block): Api.ResponseInputItem | [] => {
    const { item, phase, id: given } = extraOf(block);
    const id = withIds ? given : undefined;
    if (block.type === "thinking") return item ?? [];
    if (block.type === "call") {
      const input = argumentsOf(block) ? block.input : "{}";
      return { type: "function_call", id, call_id: block.id, name: block.name, arguments: input };
    }
    if (!/\S/.test(block.text)) return [];
    if (!id) return { type: "message", role: "assistant", phase, content: block.text };
    const content: Api.ResponseOutputText[] = [{ type: "output_text", text: block.text, annotations: [] }];
    return { type: "message", role: "assistant", id, status: "completed", phase, content };
  });
  while (items.at(-1)?.type === "reasoning") items.pop();
  return items;
}
