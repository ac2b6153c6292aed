import type { Command } from "commander";
import { messageOf } from "../../base/errors.ts";
import { type Mask, maskValue } from "../../base/secrets.ts";
import { type Part, textOf } from "../../core/content.ts";
import type { Server } from "../../core/server.ts";
import type { ConfigChoice } from "./open-config.ts";
import { EXIT_CODES } from "./run/ending.ts";
import { addConfigFlag } from "./run/flags.ts";
import { print, report } from "./terminal.ts";

export type ListingFlags = ConfigChoice & { json?: boolean };

export function addListingFlags(command: Command): Command {
  return addConfigFlag(command).argument("[server]", "only this server's").option("--json", "print JSON");
}

const isDown = (server: Server) => ["failed", "skipped"].includes(server.status().status);

/** Asks a server for something. A failure is reported, sets the exit code, and gives `undefined`. */
export async function askServer<Value>(server: Server, ask: () => Promise<Value>): Promise<Value | undefined> {
  try {
    return await ask();
  } catch (error) {
    // A server that is down has said why through its status.
    if (isDown(server)) return undefined;
    report("error", messageOf(error));
    process.exitCode ??= 1;
    return undefined;
  }
}

/** What every server lists, each item with its server's name. */
export async function gather<Item>(
  servers: readonly Server[],
  list: (server: Server) => Promise<Item[]>,
): Promise<({ server: string } & Item)[]> {
  const lists = servers.map(async (server) => {
    const items = (await askServer(server, () => list(server))) ?? [];
    return items.map((item) => ({ server: server.name, ...item }));
  });
  return (await Promise.all(lists)).flat();
}

export function printItems<Item extends { server: string }>(
  items: Item[],
  describe: (item: Item) => string,
  { json, mask, kind, servers }: { json?: boolean; mask: Mask; kind: string; servers: readonly Server[] },
): void {
  const width = items.reduce((widest, { server }) => Math.max(widest, server.length), 0);
  if (json) print(JSON.stringify(maskValue(items, mask)));
  else if (items.length > 0)
    print(mask(items.map((item) => `${item.server.padEnd(width)}  ${describe(item)}`).join("\n")));
  // A server that could not be asked may well offer some.
  else if (!process.exitCode && !servers.some(isDown))
    report(
      "info",
      servers.length === 1 ? `Server "${servers[0]?.name}" offers no ${kind}.` : `No server offers ${kind}.`,
    );
}

/** Without parts the read failed, which is an error even if the server is optional. */
export function printParts(parts: Part[] | undefined, { json, mask }: { json?: boolean; mask: Mask }): void {
  if (!parts) process.exitCode ??= EXIT_CODES.server_failed;
  else print(json ? JSON.stringify({ content: maskValue(parts, mask) }) : mask(textOf(parts)).replace(/\n$/, ""));
}
