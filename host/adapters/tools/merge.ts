import { clip, oneLine } from "../../base/clip.ts";
import { remember } from "../../base/data.ts";
import { toolTokens } from "../../core/tokens.ts";
import type { Listing, Tool } from "../../core/tool.ts";
import { createToolNamer } from "./names.ts";
import { repairSchema } from "./schema/repair.ts";

const MAX_SERVER_TOOLS = 20_000;
const MAX_DESCRIPTION_BYTES = 30_000;

/** The tools of one source, under the names and schemas that the model sees. */
export interface Group {
  /** Absent for the host's own tools. */
  server?: string;
  tools: Tool[];
  instructions?: string;
  warnings: string[];
}

/** Caches, since a batch builds thousands of catalogs from the same listings. */
const repairedListings = new WeakMap<Listing, Group>();
const schemaCosts = new WeakMap<object, { name: string; description: string; tokens: number }>();

/** One group for each listing, in the same order. */
export function mergeListings(listings: readonly Listing[]): Group[] {
  const groups = listings.map((listing) => remember(repairedListings, listing, repairListing));
  const nameOf = createToolNamer(groups.flatMap(({ tools }) => tools.flatMap((tool) => tool.origin ?? [])));
  return groups.map((group) => ({
    ...group,
    tools: group.tools.map((tool) => (tool.origin ? { ...tool, name: nameOf(tool.origin) } : tool)),
  }));
}

/** What these tools' definitions add to a request, in tokens. */
export function costOf(tools: readonly Tool[]): number {
  let total = 0;
  for (const tool of tools) {
    const { name, description, inputSchema } = tool;
    let cost = schemaCosts.get(inputSchema);
    if (cost?.name !== name || cost.description !== description) cost = { name, description, tokens: toolTokens(tool) };
    schemaCosts.set(inputSchema, cost);
    total += cost.tokens;
  }
  return total;
}

function repairListing({ tools: all, instructions }: Listing): Group {
  const listed = all.filter(({ visibility }) => visibility !== "app");
  const server = listed[0]?.origin?.server;
  if (server === undefined) return { tools: listed, instructions, warnings: [] };
  const warnings: string[] = [];
  if (listed.length > MAX_SERVER_TOOLS) {
    warnings.push(`Server "${server}" has ${listed.length} tools. Only its first ${MAX_SERVER_TOOLS} are used.`);
  }
  const tools = new Map<string, Tool>();
  for (const tool of listed.slice(0, MAX_SERVER_TOOLS)) {
    const name = tool.origin?.name ?? tool.name;
    const repair = tools.has(name) ? { problem: "an earlier tool has that name" } : repairSchema(tool.inputSchema);
    if ("problem" in repair) {
      warnings.push(`Tool "${oneLine(name, 100)}" of server "${server}" is left out: ${repair.problem}.`);
    } else {
      tools.set(name, { ...tool, ...repair, description: describe(name, tool.description) });
    }
  }
  // A server may list its tools in a new order each time, and that would cost the prompt cache.
  const sorted = [...tools].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, tool]) => tool);
  return { server, tools: sorted, instructions, warnings };
}

/** A name in another script does not survive cleaning, so the description carries it. */
function describe(name: string, description: string): string {
  return clip(/\P{ASCII}/u.test(name) ? `${name}: ${description}` : description, MAX_DESCRIPTION_BYTES).toWellFormed();
}
