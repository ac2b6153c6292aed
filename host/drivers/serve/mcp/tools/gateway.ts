import { INVALID_PARAMS, ProtocolError } from "@modelcontextprotocol/server";
import { messageOf } from "../../../../base/errors.ts";
import type { JsonObject } from "../../../../base/json.ts";
import { type ListKey, promptTool, type Relay } from "../../../../core/relay.ts";
import type { Tool, ToolResult } from "../../../../core/tool.ts";
import type { DirectCalls, DirectView } from "../../../../runtime/api.ts";
import type { Caller } from "../service.ts";

/** What the parts of one client's service share. */
export interface Gateway {
  withView: DirectCalls["withView"];
  /** Takes a call through the gate, for the client. */
  call(tool: string | Tool, args: JsonObject, caller: Caller): Promise<ToolResult>;
  warn(text: string): void;
}

/** A server with resources or prompts, and the tool as which the rules judge a request for one. */
export interface Source {
  server: string;
  relay: Relay;
  tool: Tool;
}

/** In the config's order. */
export function sourcesOf({ servers, catalog }: DirectView, kind: "resources" | "prompts"): Source[] {
  const tools = [...catalog.tools.values()];
  return servers.flatMap(({ name: server, relay }) => {
    const name = relay?.toolNames()[kind];
    if (!relay || !name) return [];
    const tool =
      kind === "prompts"
        ? promptTool(server, name, relay.getPrompt)
        : tools.find(({ origin }) => origin?.server === server && origin.name === name);
    return tool ? { server, relay, tool } : [];
  });
}

/** What these servers list, as far as it has the protocol's form. One that fails costs only its own items. */
export async function listFrom<Item>(
  sources: Source[],
  { key, isValid }: { key: ListKey; isValid(item: unknown): item is Item },
  { signal, warn }: { signal: AbortSignal; warn(text: string): void },
): Promise<{ source: Source; item: Item }[]> {
  const lists = sources.map(async (source) => {
    const items: unknown[] = await source.relay.list(key, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      warn(`The ${key} of server "${source.server}" are left out. ${messageOf(error)}`);
      return [];
    });
    return items.filter(isValid).map((item) => ({ source, item }));
  });
  return (await Promise.all(lists)).flat();
}

export async function filterAsync<Item>(items: Item[], keep: (item: Item) => Promise<boolean>): Promise<Item[]> {
  const kept = await Promise.all(items.map(keep));
  return items.filter((_, index) => kept[index]);
}

/** Only a tool's result can say that it failed, so any other request is refused with an error. */
export function refuse(message: string, data?: JsonObject): never {
  throw new ProtocolError(INVALID_PARAMS, message, data);
}
