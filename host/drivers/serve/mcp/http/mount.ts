import { limitBody } from "../../http/guards.ts";
import type { App, HttpService } from "../../http/service.ts";
import type { Endpoint } from "./endpoint.ts";

/**
 * Serves the agent at `/mcp`, or with `tools` the merged tools. The SDK is loaded at the first request. It gives the
 * function to call when a server announces a change of one of its lists.
 */
export function mountMcp(app: App, service: HttpService, tools: boolean): () => void {
  let endpoint: Promise<Endpoint> | undefined;
  app.all("/mcp", limitBody(service.limits.bodyBytes), async (c) => {
    endpoint ??= import("./endpoint.ts").then(({ createEndpoint }) => createEndpoint(service, tools));
    return (await endpoint).handle(c);
  });
  return () => void endpoint?.then(({ recheck }) => recheck());
}
