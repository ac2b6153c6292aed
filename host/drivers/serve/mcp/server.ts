import { type Result, Server, type ServerCapabilities } from "@modelcontextprotocol/server";
import { childController } from "../../../base/abort.ts";
import { markNumbers, restoreNumbers } from "../../../base/json.ts";
import { VERSION } from "../../../base/package.ts";
import { callerOf, legacyChannel } from "./caller.ts";
import type { ServerSettings } from "./elicit.ts";
import type { ClientChannel, ClientRequest, Rounds } from "./input-rounds.ts";
import type { Caller, ResourceService, Service } from "./service.ts";

/** The most values that one completion may have. */
const MAX_COMPLETIONS = 100;

/** An MCP server that offers the service. A modern client has `rounds` for its questions, and a legacy one has none. */
export function createServer(service: Service, rounds: Rounds | undefined, settings: ServerSettings): Server {
  const { instructions, resources, prompts } = service;
  const server = new Server(
    { name: "maitre", version: VERSION },
    { capabilities: capabilitiesOf(service), instructions },
  );

  /** For a request that may have questions for the client. */
  function answer<Value extends Result>(request: ClientRequest, work: (caller: Caller) => Promise<Value>) {
    const run = async (channel: ClientChannel) => markNumbers(await work(callerOf(server, request, channel, settings)));
    return rounds ? rounds.run(request, run) : run(legacyChannel(request, settings.warn));
  }

  server.setRequestHandler("tools/list", async () => ({ tools: markNumbers(await service.list()) }));
  server.setRequestHandler("tools/call", ({ params }, { mcpReq }) =>
    answer(mcpReq, async (caller) => {
      const result = await service.call(params.name, restoreNumbers(params.arguments ?? {}), caller);
      return server.projectCallToolResult(markNumbers(result), undefined);
    }),
  );
  if (resources) {
    server.setRequestHandler("resources/list", async (_, { mcpReq }) => ({
      resources: markNumbers(await resources.list(mcpReq.signal)),
    }));
    server.setRequestHandler("resources/templates/list", async (_, { mcpReq }) => ({
      resourceTemplates: markNumbers(await resources.listTemplates(mcpReq.signal)),
    }));
    server.setRequestHandler("resources/read", ({ params }, { mcpReq }) =>
      answer(mcpReq, (caller) => resources.read(params.uri, caller)),
    );
    if (!rounds) takeSubscriptions(server, resources);
  }
  if (prompts) {
    server.setRequestHandler("prompts/list", async (_, { mcpReq }) => ({
      prompts: markNumbers(await prompts.list(mcpReq.signal)),
    }));
    server.setRequestHandler("prompts/get", ({ params }, { mcpReq }) =>
      answer(mcpReq, (caller) => prompts.get(params.name, params.arguments ?? {}, caller)),
    );
  }
  if (resources || prompts) {
    server.setRequestHandler("completion/complete", async ({ params }, { mcpReq: { signal } }) => {
      const { ref } = params;
      const found = await (ref.type === "ref/prompt"
        ? prompts?.complete(ref.name, params, signal)
        : resources?.complete(ref.uri, params, signal));
      return { completion: { values: found?.slice(0, MAX_COMPLETIONS) ?? [] } };
    });
  }
  return server;
}

function capabilitiesOf({ changes, resources, prompts }: Service): ServerCapabilities {
  return {
    tools: { listChanged: changes !== undefined },
    ...(changes && { logging: {} }),
    ...(resources && { resources: { listChanged: true, subscribe: true } }),
    ...(prompts && { prompts: { listChanged: true } }),
    ...((resources || prompts) && { completions: {} }),
  };
}

/** A legacy client's subscriptions. They end with its service. */
function takeSubscriptions(server: Server, resources: ResourceService): void {
  const open = new Map<string, AbortController>();
  server.setRequestHandler("resources/subscribe", async ({ params: { uri } }) => {
    const [earlier, controller] = [open.get(uri), childController()];
    open.set(uri, controller);
    earlier?.abort();
    await resources.subscribe(uri, controller.signal).catch((error: unknown) => {
      if (open.get(uri) === controller) open.delete(uri);
      throw error;
    });
    return {};
  });
  server.setRequestHandler("resources/unsubscribe", ({ params: { uri } }) => {
    open.get(uri)?.abort();
    open.delete(uri);
    return {};
  });
}

/** For a server that lasts as long as its client's connection. */
export function tellOfChanges(server: Server, { changes }: Service): Server {
  server.onclose = changes?.subscribe((change) => {
    const told =
      change.kind === "resource_updated"
        ? server.sendResourceUpdated({ uri: change.uri })
        : server.notification({ method: `notifications/${change.kind.replace("_", "/")}` });
    told.catch(() => {});
  });
  return server;
}
