import type { CallToolResult } from "@modelcontextprotocol/server";

export function imageResult(content: Buffer, mimeType: string): CallToolResult {
  return { content: [{ type: "image", data: content.toString("base64"), mimeType }] };
}
