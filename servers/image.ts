import type { CallToolResult } from "@modelcontextprotocol/server";

/** Five million characters of base64, which is the most that models take. */
export const MAX_IMAGE_BYTES = 3_750_000;

/** By their first bytes, in hex: a name or a header can be wrong, and a model refuses a mislabelled image. */
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

export function imageType(content: Buffer): string | undefined {
  const start = content.toString("hex", 0, 12);
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}

export function imageResult(content: Buffer, mimeType: string): CallToolResult {
  return { content: [{ type: "image", data: content.toString("base64"), mimeType }] };
}
