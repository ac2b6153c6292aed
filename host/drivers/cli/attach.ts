import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { messageOf, UsageError } from "../../base/errors.ts";
import { SENT_IMAGE_BYTES } from "../../base/image.ts";
import { MEGABYTE } from "../../base/units.ts";
import type { Part } from "../../core/content.ts";
import type { Host } from "../../runtime/api.ts";
import { asAttachment, checkSize, partFromBytes } from "../attachment.ts";

/** No service takes a larger request. Images and PDFs count as they are sent, in base64. */
const MAX_MEGABYTES = 32;

/** Files, or servers' resources written as `SERVER:URI` or as a bare URI, as parts of a prompt. `read` wraps each. */
export async function readAttachments(
  names: Iterable<string>,
  host: Host,
  read = (_name: string, readWhole: () => Promise<Part[]>) => readWhole(),
): Promise<Part[]> {
  const parts: Part[] = [];
  let bytes = 0;
  for (const name of names) {
    for (const part of await read(name, () => readAttachment(name, host))) {
      parts.push(part);
      const size = Buffer.byteLength(part.type === "text" ? part.text : part.data);
      bytes += part.type === "image" ? Math.min(size, (SENT_IMAGE_BYTES * 4) / 3) : size;
    }
    if (bytes > MAX_MEGABYTES * MEGABYTE) {
      throw new UsageError(
        `With ${name}, the attachments are over ${MAX_MEGABYTES} MB as sent. Attach fewer, or let the agent read them.`,
      );
    }
  }
  return parts;
}

async function readAttachment(name: string, host: Host): Promise<Part[]> {
  try {
    const parts = existsSync(name) ? [await readLocal(name)] : await readResource(name, host);
    return parts.map((part) => asAttachment(part, name, host.mask));
  } catch (error) {
    throw new UsageError(`Cannot attach ${name}: ${messageOf(error)}`);
  }
}

async function readLocal(file: string): Promise<Part> {
  const stats = await stat(file);
  if (!stats.isFile()) throw new Error("it is not a file. Attach files one by one.");
  checkSize(stats.size);
  return partFromBytes(await readFile(file), basename(file));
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
