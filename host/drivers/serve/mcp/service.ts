import type {
  CallToolResult,
  CompleteRequestParams,
  GetPromptResult,
  Prompt,
  ReadResourceResult,
  Resource,
  ResourceTemplateType,
  ServerEventBus,
  Tool,
} from "@modelcontextprotocol/server";
import type { JsonObject } from "../../../base/json.ts";
import type { Asker } from "../../../core/question.ts";
import type { Progress } from "../../../core/tool.ts";

/** What maitre offers one MCP client, whichever era of the protocol that speaks. */
export interface Service {
  instructions?: string;
  list(): Promise<Tool[]>;
  call(name: string, args: JsonObject, caller: Caller): Promise<CallToolResult>;
  /** Only where servers are passed through. It tells of changes to their lists and resources. */
  changes?: ServerEventBus;
  resources?: ResourceService;
  prompts?: PromptService;
  /** To be called when a server announces a change of one of its lists. */
  recheck?(): void;
  close?(): Promise<void>;
}

export interface ResourceService {
  list(signal: AbortSignal): Promise<Resource[]>;
  listTemplates(signal: AbortSignal): Promise<ResourceTemplateType[]>;
  read(uri: string, caller: Caller): Promise<ReadResourceResult>;
  complete(template: string, params: CompleteRequestParams, signal: AbortSignal): Promise<string[]>;
  /** Resolves once it holds, which it does until the signal aborts. */
  subscribe(uri: string, signal: AbortSignal): Promise<void>;
}

export interface PromptService {
  list(signal: AbortSignal): Promise<Prompt[]>;
  get(name: string, args: JsonObject, caller: Caller): Promise<GetPromptResult>;
  complete(name: string, params: CompleteRequestParams, signal: AbortSignal): Promise<string[]>;
}

/** The client, as one call sees it. */
export interface Caller {
  /** What the client calls itself. */
  name?: string;
  signal: AbortSignal;
  /** Absent if the client cannot show a form. */
  ask?: Asker;
  progress(update: Progress): void;
  /** Takes the parameters of a server's log message. Absent if the client wants none. */
  log?(message: JsonObject): void;
}

export function failure(text: string): CallToolResult {
  return { content: [{ type: "text", text }], isError: true };
}
