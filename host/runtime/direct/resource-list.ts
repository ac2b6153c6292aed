import { describeResource } from "../../adapters/mcp/resources-and-prompts.ts";
import { remember } from "../../base/data.ts";
import type { Resource, Server } from "../../core/server.ts";
import { type Listing, type Tool, textResult } from "../../core/tool.ts";

/** The server, whose tool for listing resources leaves out those that may not be read, as `resources/list` does. */
export function hideDeniedResources(server: Server, isDenied: (read: Tool, uri: string) => Promise<boolean>): Server {
  const listings = new WeakMap<Listing, Listing>();

  const filtering = (tool: Tool, read: Tool): Tool => ({
    ...tool,
    async call(args, context) {
      const result = await tool.call(args, context);
      if ("question" in result || !Array.isArray(result.structured)) return result;
      const all: Resource[] = result.structured;
      const denied = await Promise.all(all.map(({ uri }) => isDenied(read, uri.replace(/\{[^}]*\}/g, "x"))));
      const shown = all.filter((_, index) => !denied[index]);
      if (shown.length === all.length) return result;
      const text = shown.map(describeResource).join("\n") || "The rules let none of its resources be read.";
      return { ...result, ...textResult(text), structured: shown };
    },
  });

  async function list(): Promise<Listing> {
    const listed = await server.list();
    const names = server.relay?.toolNames();
    const read = listed.tools.find(({ name }) => name === names?.resources);
    if (!read) return listed;
    const filter = (tool: Tool) => (tool.name === names?.resourceList ? filtering(tool, read) : tool);
    return remember(listings, listed, () => ({ ...listed, tools: listed.tools.map(filter) }));
  }
  return Object.create(server, { list: { value: list } });
}
