import { isObject, type JsonObject } from "../../base/json.ts";
import type { ListKey } from "../../core/relay.ts";
import type { Prompt, Resource } from "../../core/server.ts";
import { refusalCode } from "./connect/connection.ts";
import { allPages } from "./manifest.ts";

/** Sends one request, and gives its complete result. */
export type Send = (method: string, params: JsonObject) => Promise<JsonObject>;

const METHODS: Record<ListKey, string> = {
  resources: "resources/list",
  resourceTemplates: "resources/templates/list",
  prompts: "prompts/list",
};

/** The items of one of a server's lists, as it gave them. */
export async function listAll(send: Send, key: ListKey): Promise<JsonObject[]> {
  try {
    return (await allPages((params) => send(METHODS[key], params), key)).filter(isObject);
  } catch (error) {
    // Many servers have no templates, and say so with whatever error comes to hand.
    if (key === "resourceTemplates" && refusalCode(error) !== undefined) return [];
    throw error;
  }
}

/** A server's resources, and then its resource templates. */
export async function listResources(send: Send): Promise<Resource[]> {
  const lists = await Promise.all([listAll(send, "resources"), listAll(send, "resourceTemplates")]);
  const byUri = new Map<string, Resource>();
  for (const item of lists.flat()) {
    const uri = text(item.uri) ?? text(item.uriTemplate);
    if (uri === undefined) continue;
    const [name = uri, description, mimeType] = [item.name, item.description, item.mimeType].map(text);
    byUri.set(uri, { uri, name, description, mimeType });
  }
  return [...byUri.values()];
}

export async function listPrompts(send: Send): Promise<Prompt[]> {
  return named(await listAll(send, "prompts")).map((prompt) => ({
    name: prompt.name,
    description: text(prompt.description),
    arguments: named(prompt.arguments).map(({ name, description, required }) => ({
      name,
      description: text(description),
      required: required === true,
    })),
  }));
}

/** One resource in one line. */
export function describeResource({ uri, name, mimeType, description }: Resource): string {
  const facts = `${name === uri ? "" : `  ${name}`}${mimeType ? ` (${mimeType})` : ""}${description ? `: ${description}` : ""}`;
  return `${uri}${facts.replace(/\s*\n\s*/g, " ")}`;
}

/** The items that have a name, one for each name. */
function named(items: unknown): (JsonObject & { name: string })[] {
  const valid = Array.isArray(items) ? items.filter((item) => isObject(item) && typeof item.name === "string") : [];
  return [...new Map(valid.map((item) => [item.name, item])).values()];
}

function text(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
