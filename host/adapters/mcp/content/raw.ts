import { isUtf8 } from "node:buffer";
import { isObject, type JsonObject } from "../../../base/json.ts";
import { type Mask, maskValue } from "../../../base/secrets.ts";
import type { CallContext, ToolResult } from "../../../core/tool.ts";
import { relayMask, type ServerContext } from "../server-context.ts";

/** The fields under which a result, a message or a block holds further blocks. */
const NESTED = ["content", "contents", "messages", "resource"];

/** A server's result for a caller that speaks MCP itself, if this is one. */
export function rawOf(result: JsonObject, serverContext: ServerContext, context: CallContext): Pick<ToolResult, "raw"> {
  const { resultType: _, ...own } = result;
  return context.wantsRaw ? { raw: maskBlocks(own, relayMask(serverContext)) as JsonObject } : {};
}

function maskBlocks(node: unknown, mask: Mask): unknown {
  if (Array.isArray(node)) return node.map((item) => maskBlocks(item, mask));
  if (!isObject(node)) return maskValue(node, mask);
  const isBinary = (key: string) => key === "blob" || (key === "data" && "mimeType" in node);
  const fields = Object.entries(node).map(([key, value]) => {
    if (isBinary(key) && typeof value === "string") return [key, maskBase64(value, mask)];
    return [key, NESTED.includes(key) ? maskBlocks(value, mask) : maskValue(value, mask)];
  });
  return Object.fromEntries(fields);
}

/** Text may come as bytes. Other bytes are left whole, though a stretch of their base64 may look like a key. */
function maskBase64(encoded: string, mask: Mask): string {
  const bytes = Buffer.from(encoded.replace(/^data:[^,]{0,100},/, ""), "base64");
  return (isUtf8(bytes) ? Buffer.from(mask(bytes.toString())) : bytes).toString("base64");
}
