import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { messageOf, UsageError } from "../../config/errors.ts";
import type { Host } from "../agent/api.ts";
import { type Part, textPart } from "../core/content.ts";
import { createMask } from "../core/secrets.ts";

const MEGABYTE = 1024 * 1024;
/** Services take 10 MB of base64 for an image, and 32 MB for a whole request. */
const MAX_MEGABYTES = { text: 4, image: 7, document: 20 };
const SIGNATURES: [RegExp, string][] = [
  [/^\x89PNG/, "image/png"],
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF....WEBP/s, "image/webp"],
  [/^%PDF-/, "application/pdf"],
];

/** A file, or a server's resource written as `SERVER:URI` or as its bare URI, as parts of a prompt. */
export async function readAttachment(name: string, host: Host): Promise<Part[]> {
  try {
    const parts = existsSync(name) ? [await readLocal(name)] : await readResource(name, host);
    const mask = createMask(host.config.secrets);
    return parts.map((part) =>
      part.type === "text" ? textPart(mask(`<file name="${name}">\n${part.text}\n</file>`)) : part,
    );
  } catch (error) {
    throw new UsageError(`Cannot attach ${name}: ${messageOf(error)}`);
  }
}

async function readLocal(file: string): Promise<Part> {
  const stats = await stat(file);
  if (!stats.isFile()) throw new Error("it is not a file. Attach files one by one.");
  checkSize(stats.size, MAX_MEGABYTES.document);
  const bytes = await readFile(file);
  const mediaType = SIGNATURES.find(([signature]) => signature.test(bytes.toString("latin1", 0, 12)))?.[1];
  if (mediaType === "application/pdf")
    return { type: "document", mediaType, data: bytes.toString("base64"), name: basename(file) };
  checkSize(bytes.length, mediaType ? MAX_MEGABYTES.image : MAX_MEGABYTES.text);
  if (mediaType) return { type: "image", mediaType, data: bytes.toString("base64") };
  const text = new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
  if (text.includes("\0"))
    throw new Error("it is not text, a PDF, or a PNG, JPEG, GIF or WebP image. Convert it first.");
  return textPart(text);
}

function checkSize(bytes: number, megabytes: number): void {
  if (bytes > megabytes * MEGABYTE)
    throw new Error(`it is over ${megabytes} MB. Make it smaller, or let the agent read it.`);
}

async function readResource(name: string, { servers }: Host): Promise<Part[]> {
  const named = servers.find((server) => name.startsWith(`${server.name}:`) && !name.startsWith(`${server.name}://`));
  if (named) return named.readResource(name.slice(named.name.length + 1));
  for (const server of name.includes(":") ? servers : []) {
    const resources = await server.resources().catch(() => []);
    if (resources.some(({ uri }) => uri === name)) return server.readResource(name);
  }
  throw new Error("there is no such file. For a server's resource, write SERVER:URI (see maitre resources).");
}
