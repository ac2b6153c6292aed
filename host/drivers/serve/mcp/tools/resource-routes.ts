import { isSpecType, type Resource, type ResourceTemplateType } from "@modelcontextprotocol/server";
import { oneLine } from "../../../../base/clip.ts";
import type { DirectView } from "../../../../runtime/api.ts";
import { listFrom, refuse, type Source, sourcesOf } from "./gateway.ts";

export const RESOURCES = {
  key: "resources",
  isValid: (item: unknown): item is Resource => isSpecType.Resource(item),
} as const;
export const TEMPLATES = {
  key: "resourceTemplates",
  isValid: (item: unknown): item is ResourceTemplateType => isSpecType.ResourceTemplate(item),
} as const;

/** A listed URI, or the fixed start of a template. */
interface Route {
  server: string;
  uri: string;
  isTemplate: boolean;
}

/** Only a listed URI fits better than a template does, and the longer of two templates better than the other. */
function fitOf(wanted: string, { uri, isTemplate }: Route): number {
  if (!isTemplate && uri === wanted) return Number.MAX_SAFE_INTEGER;
  if (isTemplate && wanted.startsWith(uri)) return 2 + uri.length;
  return uri.split(":")[0] === wanted.split(":")[0] ? 1 : 0;
}

/**
 * URIs are passed on unchanged, since results link to them. This gives the function that finds a URI's server: the one
 * that lists it, or else has a template for it, or else uses its scheme. Of equals, it is the first whose rules allow it.
 */
export function createRouter(warn: (text: string) => void) {
  let routes: Route[] = [];

  async function learn(sources: Source[], signal: AbortSignal): Promise<void> {
    const [resources, templates] = await Promise.all([
      listFrom(sources, RESOURCES, { signal, warn }),
      listFrom(sources, TEMPLATES, { signal, warn }),
    ]);
    routes = [
      ...resources.map(({ source: { server }, item }) => ({ server, uri: item.uri, isTemplate: false })),
      ...templates.map(({ source: { server }, item }) => ({
        server,
        uri: item.uriTemplate.replace(/\{.*/s, ""),
        isTemplate: true,
      })),
    ];
  }

  const bestFit = (uri: string) => routes.reduce((best, route) => Math.max(best, fitOf(uri, route)), 0);

  return async (view: DirectView, uri: string, signal: AbortSignal): Promise<Source> => {
    const all = sourcesOf(view, "resources");
    const open = all.filter(({ tool }) => !view.isDenied(tool));
    const [only, other] = open.length > 0 ? open : all;
    if (only && !other) return only;
    if (bestFit(uri) < 2) await learn(open, signal);
    const best = Math.max(1, bestFit(uri));
    const servers = new Set(routes.filter((route) => fitOf(uri, route) === best).map(({ server }) => server));
    const fitting = open.filter(({ server }) => servers.has(server));
    for (const source of fitting) if ((await view.judge(source.tool, { uri })) !== "deny") return source;
    const advice = "If you know its server, call that one's read_resource tool.";
    return fitting[0] ?? refuse(`No server lists the resource ${oneLine(uri, 200)}. ${advice}`, { uri });
  };
}
