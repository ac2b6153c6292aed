import { fieldsOf } from "../../base/data.ts";
import type { ToolSpec } from "../../core/model.ts";
import type { Tool } from "../../core/tool.ts";
import type { RecordedServer, RecordedTool } from "./recording.ts";

/** The catalog would cut a description that was padded to more. */
const MAX_PADDED_BYTES = 29_000;

type Definition = Pick<ToolSpec, "description" | "inputSchema">;

/**
 * Of a tool that no call named, a replay needs the names of its arguments, for the rules, and its size, which decides
 * what is deferred and when to compact. `catalog` has the tools as the model would be sent them.
 */
export function withoutUnused(name: string, server: RecordedServer, catalog: Tool[], written: string): RecordedServer {
  const lowered = written.toLowerCase();
  const known = new Map(catalog.flatMap((tool) => (tool.origin?.server === name ? [[tool.origin.name, tool]] : [])));
  function shorten(recorded: RecordedTool): RecordedTool {
    const tool = known.get(recorded.name);
    if (!tool || [tool.name, recorded.name].some((spelling) => lowered.includes(spelling.toLowerCase())))
      return recorded;
    const bytes = sizeOf(tool);
    const { description: _description, inputSchema: _schema, ...rest } = recorded;
    const unused = { bytes, arguments: Object.keys(fieldsOf(tool.inputSchema.properties)) };
    return bytes > MAX_PADDED_BYTES ? recorded : { ...rest, unused };
  }
  return { ...server, listings: server.listings.map((listing) => ({ ...listing, tools: listing.tools.map(shorten) })) };
}

export function restoreDefinition({ description = "", inputSchema = {}, unused }: RecordedTool): Definition {
  if (!unused) return { description, inputSchema };
  const properties = Object.fromEntries(unused.arguments.map((name) => [name, {}]));
  const bare = { description: "", inputSchema: { type: "object", properties } };
  return { ...bare, description: " ".repeat(Math.max(0, unused.bytes - sizeOf(bare))) };
}

function sizeOf({ description, inputSchema }: Definition): number {
  return Buffer.byteLength(JSON.stringify({ description, inputSchema }));
}
