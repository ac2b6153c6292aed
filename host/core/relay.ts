import type { JsonObject } from "../base/json.ts";
import type { Tool } from "./tool.ts";

export type ListKey = "resources" | "resourceTemplates" | "prompts";

export const GET_PROMPT = "get_prompt";

const PROMPT_SCHEMA = {
  type: "object",
  properties: { name: { type: "string" }, arguments: { type: "object" } },
  required: ["name"],
};

/** The tool as which a client's request for a prompt passes the gate. No model has it. */
export function promptTool(server: string, name: string, call: Tool["call"]): Tool {
  const origin = { server, name };
  return { name: `${server}__${name}`, origin, description: "", inputSchema: PROMPT_SCHEMA, readOnly: true, call };
}

/** What a server has besides tools, in MCP's own terms and masked, for a client that maitre serves. */
export interface Relay {
  /** The names of the tools that read a resource, list the resources and get a prompt, if its last listing had those. */
  toolNames(): { resources?: string; resourceList?: string; prompts?: string };
  list(key: ListKey, signal: AbortSignal): Promise<JsonObject[]>;
  getPrompt: Tool["call"];
  complete(params: JsonObject, signal: AbortSignal): Promise<string[]>;
  /** Resolves once the server has agreed. The subscription lasts until the signal aborts, across restarts too. */
  subscribe(uri: string, onUpdate: () => void, signal: AbortSignal): Promise<void>;
}
