import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { messageOf, UsageError } from "../../config/errors.ts";
import type { Host } from "../agent/api.ts";
import { asAttachment, checkSize, partFromBytes } from "../core/attachment.ts";
import type { Part } from "../core/content.ts";
import { createMask } from "../core/secrets.ts";

/** A file, or a server's resource written as `SERVER:URI` or as its bare URI, as parts of a prompt. */
export async function readAttachment(name: string, host: Host): Promise<Part[]> {
  try {
    const parts = existsSync(name) ? [await readLocal(name)] : await readResource(name, host);
    const mask = createMask(host.config.secrets);
    return parts.map((part) => asAttachment(part, name, mask));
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
