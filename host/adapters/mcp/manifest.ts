import { messageOf } from "../../base/errors.ts";
import { isObject, type JsonObject, parseJson } from "../../base/json.ts";
import { maskValue } from "../../base/secrets.ts";
import { isDeeperThan } from "../../core/content.ts";
import { type AppsManifest, isVisibleTo, readApps } from "./apps.ts";
import { type Connection, type ProtocolEra, refusalCode } from "./connect/connection.ts";
import { hasExtension, SKILLS } from "./connect/extensions.ts";
import { type ServerContext, warn } from "./server-context.ts";
import { readSkills, type SkillDefinition } from "./skills/entries.ts";

const MAX_PAGES = 1000;
const MAX_DEPTH = 200;
const METHOD_NOT_FOUND = -32601;

/** What a server offers the model. A lock file holds one for each server. */
export interface ServerManifest {
  era: ProtocolEra;
  /** Of `tools`, `resources` and `prompts`, those that it has. */
  capabilities: string[];
  instructions?: string;
  /** Sorted by name. */
  tools: ToolDefinition[];
  skills?: SkillDefinition[];
  apps?: AppsManifest<ToolDefinition>;
}

export interface ToolDefinition {
  name: string;
  title?: string;
  description?: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  annotations?: JsonObject;
  execution?: JsonObject;
}

export async function readManifest(
  connection: Connection,
  serverContext: ServerContext,
  signal: AbortSignal,
): Promise<ServerManifest> {
  const capabilities = ["tools", "resources", "prompts"].filter((name) => connection.capabilities[name]);
  const request = (params: JsonObject) => connection.request("tools/list", params, { signal });
  const listed = capabilities.includes("tools") ? await allPages(request, "tools") : [];
  const define = (items: unknown[]) => readDefinitions(items, (problem) => warn(serverContext, problem));
  const tools = define(listed.filter((tool) => isVisibleTo("model", tool)));
  const apps = readApps(listed, define);
  const skills = await listSkills(connection, serverContext, signal);
  // A server may repeat its token in a description or a default, which the model, the log and the lock would keep.
  return maskValue(
    {
      era: connection.era,
      capabilities,
      instructions: connection.instructions,
      tools,
      ...(skills.length > 0 && { skills }),
      ...(apps && { apps }),
    },
    serverContext.deps.mask,
  );
}

async function listSkills(
  connection: Connection,
  serverContext: ServerContext,
  signal: AbortSignal,
): Promise<SkillDefinition[]> {
  if (!hasExtension(connection.capabilities, SKILLS)) return [];
  const request = (params: JsonObject) => connection.request("skills/list", params, { signal });
  const listed = await allPages(request, "skills").catch((error: unknown) => {
    if (refusalCode(error) === undefined) throw error;
    warn(serverContext, `did not list its skills: ${messageOf(error)}`);
    return [];
  });
  return readSkills(listed, (problem) => warn(serverContext, problem));
}

/** The items of every page of a list, some maybe twice. A server that lacks the method has none. */
export async function allPages(request: (params: JsonObject) => Promise<JsonObject>, key: string): Promise<unknown[]> {
  const pages: unknown[][] = [];
  const seen = new Set<string>();
  for (let cursor: string | undefined; seen.size < MAX_PAGES; ) {
    const page = await request(cursor === undefined ? {} : { cursor }).catch((error: unknown): JsonObject => {
      const code = refusalCode(error);
      // An empty cursor is valid, but some servers mean the end by it, and then refuse it.
      if (code === METHOD_NOT_FOUND || (code !== undefined && cursor === "")) return {};
      throw error;
    });
    pages.push(Array.isArray(page[key]) ? page[key] : []);
    if (typeof page.nextCursor !== "string" || seen.has(page.nextCursor)) return pages.flat();
    cursor = page.nextCursor;
    seen.add(cursor);
  }
  throw new Error(`its list of ${key} goes on for more than ${MAX_PAGES} pages`);
}

/** Tool by tool, so that an odd one costs only itself. */
export function readDefinitions(listed: unknown[], report: (problem: string) => void): ToolDefinition[] {
  const byName = new Map<string, ToolDefinition>();
  for (const item of listed) {
    if (isDeeperThan(item, MAX_DEPTH)) {
      report(`lists a tool that is nested over ${MAX_DEPTH} deep, which is left out: ${toDefinition(item)?.name}`);
      continue;
    }
    const tool = toDefinition(item);
    const earlier = tool && byName.get(tool.name);
    if (!tool) report(`lists a tool with no name, which is left out: ${String(JSON.stringify(item)).slice(0, 100)}`);
    else if (!earlier) byName.set(tool.name, tool);
    else if (JSON.stringify(earlier) !== JSON.stringify(tool))
      report(`lists two tools named "${tool.name}". The first is used.`);
  }
  return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function toDefinition(item: unknown): ToolDefinition | undefined {
  if (!isObject(item) || typeof item.name !== "string" || item.name === "") return undefined;
  const text = (value: unknown) => (typeof value === "string" ? value : undefined);
  const map = (value: unknown) => (isObject(value) ? value : undefined);
  return {
    name: item.name,
    title: text(item.title),
    description: text(item.description),
    inputSchema: schemaOf(item),
    outputSchema: map(item.outputSchema),
    annotations: map(item.annotations),
    execution: map(item.execution)?.taskSupport === "required" ? { taskSupport: "required" } : undefined,
  };
}

/** A schema may be under a model API's name for it, or be encoded twice. */
function schemaOf({ inputSchema, input_schema, parameters }: JsonObject): JsonObject {
  const written = inputSchema ?? input_schema ?? parameters;
  const schema = typeof written === "string" ? parseJson(written) : written;
  return isObject(schema) && !isDeeperThan(schema, MAX_DEPTH) ? schema : { type: "object" };
}
