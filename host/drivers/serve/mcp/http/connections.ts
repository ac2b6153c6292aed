import {
  createMcpHandler,
  isJSONRPCRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import type { ServerSettings } from "../elicit.ts";
import { createRounds } from "../input-rounds.ts";
import { openListen } from "../listen.ts";
import { createServer, tellOfChanges } from "../server.ts";
import type { Service } from "../service.ts";
import type { Connection } from "./clients.ts";

/** A legacy session is one server, on a transport that knows its id. */
export async function openLegacy(
  service: Service,
  settings: ServerSettings,
  { id, onEnded }: { id: string; onEnded(): Promise<void> },
): Promise<Connection> {
  const server = tellOfChanges(createServer(service, undefined, settings), service);
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => id,
    onsessionclosed: onEnded,
  });
  await server.connect(transport);
  return {
    service,
    fetch: (request, parsedBody) => transport.handleRequest(request, { parsedBody }),
    close: () => server.close().finally(service.close),
  };
}

/** Each modern request has a server of its own. They share the service, and the calls that wait for an answer. */
export function openModern(service: Service, settings: ServerSettings): Connection {
  const rounds = createRounds();
  const handler = createMcpHandler(() => createServer(service, rounds, settings), {
    legacy: "reject",
    bus: service.changes,
  });
  return {
    service,
    async fetch(request, body, signal) {
      const isListen = isJSONRPCRequest(body) && body.method === "subscriptions/listen";
      return handler.fetch(request, { parsedBody: isListen ? await openListen(service, body, signal) : body });
    },
    close() {
      rounds.close();
      return handler.close().finally(service.close);
    },
  };
}
