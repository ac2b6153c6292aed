import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { INVALID_REQUEST, isInitializeRequest, isLegacyRequest, PARSE_ERROR } from "@modelcontextprotocol/server";
import type { Context } from "hono";
import { childController } from "../../../../base/abort.ts";
import { attempt } from "../../../../base/errors.ts";
import { markText, unmarkText } from "../../../../base/json.ts";
import { HttpError, stopping } from "../../http/errors.ts";
import type { AppEnv, HttpService } from "../../http/service.ts";
import { agentService } from "../agent.ts";
import type { ServerSettings } from "../elicit.ts";
import type { Service } from "../service.ts";
import { toolsService } from "../tools/index.ts";
import { type Client, createClients } from "./clients.ts";
import { openLegacy, openModern } from "./connections.ts";
import { serviceRunner } from "./service-runs.ts";

/** Of one user. Few clients end their sessions, so past this the one that has been idle longest makes room. */
const MAX_LEGACY_SESSIONS = 64;
const NO_SESSION = -32001;

export interface Endpoint {
  handle(c: Context<AppEnv>): Promise<Response>;
  recheck(): void;
}

/** Streamable HTTP in both eras. Each legacy session has a service to itself, and so has each user's modern traffic. */
export function createEndpoint(http: HttpService, tools: boolean): Endpoint {
  const { host, flags, limits, closing, warn, openStream } = http;
  const [legacy, modern] = [createClients(limits.keepMs), createClients(limits.keepMs)];
  const everyClient = () => [...legacy.all(), ...modern.all()];
  const underWay = new Set<Promise<unknown>>();
  closing.addEventListener("abort", async () => {
    await Promise.allSettled(underWay);
    // The SDK sends each result in the same turn of the event loop.
    await setImmediate();
    for (const client of everyClient()) void client.close();
  });

  /** Its calls hear that the service stops as a run's do, so a write has time to finish, and each gets its answer. */
  function stoppingGently(service: Service): Service {
    return {
      ...service,
      call(name, args, caller) {
        const { signal, release } = childController(caller.signal, closing);
        const done = service.call(name, args, { ...caller, signal });
        underWay.add(done);
        return done.finally(() => {
          underWay.delete(done);
          release();
        });
      },
    };
  }

  const settingsFor = (user: string): ServerSettings => ({ config: host.config, user, warn });
  const serviceFor = async (user: string, sessionless?: true): Promise<Service> =>
    stoppingGently(
      tools
        ? await toolsService(host, { ...flags, user }, warn, sessionless)
        : agentService(host, flags, warn, serviceRunner(http, user)),
    );

  function beginSession(user: string): Client {
    const own = legacy.all().filter((client) => client.user === user);
    if (own.length >= MAX_LEGACY_SESSIONS) {
      const idle = own.find((client) => client.isIdle());
      if (!idle)
        throw new HttpError(
          429,
          "too_many_sessions",
          `You have ${own.length} MCP sessions in use, which is the limit. End one first.`,
        );
      void idle.close();
    }
    const id = randomUUID();
    const opened = serviceFor(user).then((service) =>
      openLegacy(service, settingsFor(user), { id, onEnded: () => client.close() }),
    );
    const client: Client = legacy.add(id, user, opened);
    return client;
  }

  async function clientFor(request: Request, body: unknown, user: string): Promise<Client | Response> {
    const isLegacy = await isLegacyRequest(request, body);
    if (closing.aborted) throw stopping();
    if (!isLegacy)
      return (
        modern.find(user) ??
        modern.add(
          user,
          user,
          serviceFor(user, true).then((service) => openModern(service, settingsFor(user))),
        )
      );
    if (isInitializeRequest(body)) return beginSession(user);
    const id = request.headers.get("Mcp-Session-Id");
    if (id === null)
      return refusal(400, INVALID_REQUEST, "Begin with an initialize request, and then send its Mcp-Session-Id.");
    const client = legacy.find(id);
    return client?.user === user
      ? client
      : refusal(404, NO_SESSION, "Session not found: it has ended or expired. Initialize again.");
  }

  return {
    async handle(c) {
      const signal = openStream(c);
      const { raw: request } = c.req;
      // The SDK would round long numbers, so it is given marks in their place.
      const text = request.method === "POST" ? markText(await c.req.text()) : undefined;
      const body: unknown = text && attempt(() => JSON.parse(text));
      if (text !== undefined && !body) return refusal(400, PARSE_ERROR, "The body is not a JSON-RPC message.");
      const client = await clientFor(request, body, c.var.user);
      if (client instanceof Response) return client;
      client.hold(signal);
      const response = await (await client.connection).fetch(request, body, signal);
      // An initialize that was refused has begun no session.
      if (!response.ok && legacy.find(client.id) === client && isInitializeRequest(body)) await client.close();
      return new Response(response.body?.pipeThrough(unmarking()), response);
    },
    recheck() {
      for (const { connection } of everyClient()) connection.then(({ service }) => service.recheck?.()).catch(() => {});
    },
  };
}

function refusal(status: number, code: number, message: string): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status });
}

/** The SDK writes each message as one chunk. */
function unmarking(): TransformStream<Uint8Array, Uint8Array> {
  return new TransformStream({
    transform: (chunk, stream) => stream.enqueue(Buffer.from(unmarkText(Buffer.from(chunk).toString()))),
  });
}
