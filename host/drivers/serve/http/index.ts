import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Config } from "../../../../config/types.ts";
import { childController } from "../../../base/abort.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { formatHost } from "../../../base/hosts.ts";
import { HAND_OVER } from "../../../core/hand-over.ts";
import type { HostOptions } from "../../../runtime/api.ts";
import { openHost } from "../../../runtime/host.ts";
import { createApp } from "./app.ts";
import { DEFAULT_LIMITS, type ServiceLimits } from "./limits.ts";
import type { HttpService } from "./service.ts";

export interface ServiceOptions extends Pick<HttpService, "flags" | "hostname" | "publicUrl" | "warn"> {
  port: number;
  /** Tokens, by their users' names. */
  users: Record<string, string>;
  limits?: Partial<ServiceLimits>;
  hostOptions?: HostOptions;
}

export interface StartedService {
  service: HttpService;
  /** Where it listens, with no slash at the end. */
  url: string;
  /** Hands its runs over to the next start, and ends the servers. */
  close(): Promise<void>;
}

export async function startService(config: Config, options: ServiceOptions): Promise<StartedService> {
  const { port, users, limits, hostOptions, ...settings } = options;
  const { hostname } = settings;
  const server = createServer();
  await once(server.listen(port, hostname), "listening").catch((error: unknown) => {
    throw new UsageError(
      `Cannot listen on ${hostname}, port ${port}: ${messageOf(error)}. Give another --port or --host.`,
    );
  });
  const closing = childController();
  const host = openHost(config, { ...hostOptions, isolateSessions: true, questionsWait: true });
  const service: HttpService = { ...settings, host, limits: { ...DEFAULT_LIMITS, ...limits }, closing: closing.signal };
  // The models' and servers' SDKs share this process, so they keep Node's own Request and Response.
  server.on("request", getRequestListener(createApp(service, users).fetch, { overrideGlobalObjects: false }));

  async function close(): Promise<void> {
    server.close();
    const drained = host.sessions.drain(HAND_OVER);
    closing.abort(HAND_OVER);
    await drained;
    await host.close();
    server.closeAllConnections();
  }
  return {
    service,
    url: `http://${formatHost({ host: hostname, port: (server.address() as AddressInfo).port })}`,
    close,
  };
}
