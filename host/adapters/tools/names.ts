import { createHash } from "node:crypto";
import type { Tool } from "../../core/tool.ts";

/** The strictest reading of all providers: 64 characters, and no digit or dash first. */
const VALID = /^[A-Za-z_][\w-]{0,63}$/;
const MAX_LENGTH = 64;
const HASH_LENGTH = 8;

export interface Origin {
  server: string;
  name: string;
}

/** Fits a name in 64 characters, and ends it with a hash of what it stands for. */
export function withHash(name: string, identity: string): string {
  const hash = createHash("sha256").update(identity).digest("hex").slice(0, HASH_LENGTH);
  return `${name.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hash}`;
}

/**
 * Gives the function that names each of these tools for the model. A name depends only on which tools there are,
 * never on their order. Where several want one name, it goes to the one that needed no cleaning, or else to none.
 */
export function createToolNamer(origins: readonly Origin[]): (origin: Origin) => string {
  const asWritten = tally(origins.map(joined));
  const asCleaned = tally(origins.map((origin) => clean(joined(origin))));
  return (origin) => {
    const written = joined(origin);
    if (VALID.test(written) && asWritten.get(written) === 1) return written;
    const cleaned = clean(written);
    const legible = cleaned.length <= MAX_LENGTH && !/\P{ASCII}/u.test(written);
    if (legible && asCleaned.get(cleaned) === 1) return cleaned;
    return withHash(cleaned, JSON.stringify([origin.server, origin.name]));
  };
}

/** A tool under the name that rules and hooks know, but with its server's own schema. */
export function withFullName(tool: Tool): Tool {
  const { origin } = tool;
  return origin ? { ...tool, name: createToolNamer([origin])(origin) } : tool;
}

function joined({ server, name }: Origin): string {
  return `${server}__${name}`;
}

function clean(name: string): string {
  return name.replace(/[^\w-]+/g, "_").replace(/^(?=[\d-])/, "_");
}

export function tally(names: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}
