import type { Config } from "../../../config/types.ts";
import { sourceOf } from "../../adapters/mcp/lock/file.ts";
import { textPart } from "../../core/content.ts";
import { describeLoss } from "../../core/lost-state.ts";
import type { Server } from "../../core/server.ts";
import type { Listing, Tool, ToolResult } from "../../core/tool.ts";
import type { Servers } from "../../runtime/api.ts";
import { type CallNotes, recordCall } from "./record-call.ts";
import type { RecordedServer, RecordingDraft } from "./recording.ts";
import { changesOf, readLayout } from "./workspace-layout.ts";

export function recordServers(pool: Servers, config: Config, heard: RecordingDraft, notes: CallNotes): Servers {
  let layout = readLayout(config.workspace);
  const instances = new Map<string, string>();

  /** A replay has no servers to lose, so the news of a restart is made part of the result, which is recorded. */
  function withLoss({ instance, ...result }: ToolResult): ToolResult {
    if (!instance) return result;
    const isSame = (instances.get(instance.server) ?? instance.id) === instance.id;
    instances.set(instance.server, instance.id);
    return isSame ? result : { ...result, content: [...result.content, textPart(describeLoss(instance.server, true))] };
  }

  function recordTool(server: string, tool: Tool): Tool {
    const call: Tool["call"] = (args, context) =>
      recordCall({ server, tool: tool.name, arguments: args }, context, notes, async (recorded) => {
        try {
          const given = await tool.call(args, context);
          return "question" in given ? given : withLoss(given);
        } finally {
          const before = layout;
          if (!tool.readOnly) layout = readLayout(config.workspace);
          recorded.files = changesOf(before, layout);
        }
      });
    // A replay could not repeat a check made before the call, and the call makes the same one.
    return { ...tool, call, check: undefined };
  }

  function recordServer(server: Server, source: string): Server {
    const recorded: RecordedServer = { source, status: "starting", listings: [] };
    heard.servers[server.name] = recorded;
    let last: { listed: Listing; wrapped: Listing } | undefined;
    async function list(): Promise<Listing> {
      const listed = await server.list();
      if (listed === last?.listed) return last.wrapped;
      const { status, message } = server.status();
      if (!last) Object.assign(recorded, { status, message });
      const requests = heard.conversations.flatMap(({ turns }) => turns).length;
      const forModel = listed.tools.filter(({ visibility }) => visibility !== "app");
      recorded.listings.push({
        after: last && { requests, calls: heard.calls.length },
        instructions: listed.instructions,
        tools: forModel.map(({ name, description, readOnly, inputSchema, details }) => ({
          name,
          description,
          readOnly,
          inputSchema,
          openWorld: [true, false].find((hint) => hint === details?.annotations?.openWorldHint),
        })),
      });
      last = { listed, wrapped: { ...listed, tools: listed.tools.map((tool) => recordTool(server.name, tool)) } };
      return last.wrapped;
    }
    return { ...server, list };
  }

  const sources = new Map(config.servers.map((server) => [server.name, sourceOf(server)]));
  return { ...pool, servers: pool.servers.map((server) => recordServer(server, sources.get(server.name) ?? "")) };
}
