import { type ContentBlock, isSpecType } from "@modelcontextprotocol/server";
import { fieldsOf, listOf } from "../../../../base/data.ts";
import type { Part } from "../../../../core/content.ts";
import type { ToolResult } from "../../../../core/tool.ts";

/** A result's blocks. Where a model would be given a note for one, such as audio, the server's own are passed on. */
export function blocksOf({ content, raw }: ToolResult): ContentBlock[] {
  const own = listOf(raw?.content);
  const isPlain = own.every((block) => fieldsOf(block).type === "text");
  return !isPlain && own.every(isSpecType.ContentBlock) ? (own as ContentBlock[]) : content.map(blockOf);
}

export function blockOf(part: Part): ContentBlock {
  if (part.type === "text") return { type: "text", text: part.text };
  const { data, mediaType: mimeType } = part;
  if (part.type === "image") return { type: "image", mimeType, data };
  return { type: "resource", resource: { uri: `attachment:${encodeURIComponent(part.name)}`, mimeType, blob: data } };
}
