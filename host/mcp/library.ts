import { isObject, type JsonObject } from "../core/content.ts";
import type { Prompt, Resource } from "../core/server.ts";
import { allPages } from "./offer.ts";

/** Sends one request, and gives its complete result. */
export type Send = (method: string, params: JsonObject) => Promise<JsonObject>;

/** A server's resources, and then its resource templates. */
export async function listResources(send: Send): Promise<Resource[]> {
  const lists = await Promise.all([
    allPages((params) => send("resources/list", params), "resources"),
    allPages((params) => send("resources/templates/list", params), "resourceTemplates"),
  ]);
  return lists
    .flat()
    .filter(isObject)
    .flatMap((item) => {
      const uri = text(item.uri) ?? text(item.uriTemplate);
      if (uri === undefined) return [];
      return { uri, name: text(item.name) ?? uri, description: text(item.description), mimeType: text(item.mimeType) };
    });
}

export async function listPrompts(send: Send): Promise<Prompt[]> {
  return named(await allPages((params) => send("prompts/list", params), "prompts")).map((prompt) => ({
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

function named(items: unknown): (JsonObject & { name: string })[] {
  return Array.isArray(items) ? items.filter((item) => isObject(item) && typeof item.name === "string") : [];
}

function text(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
