import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { isPostgresUrl } from "../../../../config/paths.ts";
import type { Config } from "../../../../config/types.ts";
import { requirePostgres } from "../../../adapters/store/index.ts";
import { childController, unlessAborted } from "../../../base/abort.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { formatHost } from "../../../base/hosts.ts";
import type { Entry } from "../../../core/entries.ts";
import { HAND_OVER } from "../../../core/hand-over.ts";
import type { HostOptions } from "../../../runtime/api.ts";
import { openHost } from "../../../runtime/host.ts";
import { expectFlags } from "../../../runtime/sandboxed-tools.ts";
import type { SubmitOptions } from "../../batch/temporal/queue.ts";
import { mountMcp } from "../mcp/http/mount.ts";
import { createApp } from "./app.ts";
import { endDeadClients } from "./end-dead-clients.ts";
import { createFeeds } from "./events/feeds.ts";
import { DEFAULT_LIMITS, type ServiceLimits } from "./limits.ts";
import { localPeers } from "./local-peers.ts";
import { createRuns } from "./runs/index.ts";
import type { HttpService } from "./service.ts";
import { createServedSessions } from "./sessions.ts";
import { countStreams } from "./streams.ts";

/** How long the last responses get to reach their callers. */
const FLUSH_MS = 1000;

export interface ServiceOptions extends Pick<HttpService, "flags" | "hostname" | "publicUrl" | "warn"> {
  port: number;
  /** Tokens, by their users' names. */
  users: Record<string, string>;
  /** `/mcp` offers the merged tools in place of the agent. */
  tools?: boolean;
  limits?: Partial<ServiceLimits>;
  hostOptions?: HostOptions;
  /** Its workers then do the runs. */
  temporal?: SubmitOptions;
}

export interface StartedService {
  service: HttpService;
  /** Where it listens, with no slash at the end. */
  url: string;
  /** Hands its runs over to the next start, and ends the servers. */
  close(): Promise<void>;
}

export async function startService(config: Config, options: ServiceOptions): Promise<StartedService> {
  const { port, users, tools = false, limits, hostOptions, temporal, ...settings } = options;
  const { hostname } = settings;
  const isClustered = isPostgresUrl(config.state);
  if (isClustered) await requirePostgres();
  const closing = childController();
  const cluster = isClustered
    ? await (await import("./cluster/index.ts")).openCluster(config, { ...settings, temporal, closing: closing.signal })
    : undefined;
  const server = createServer();
  await once(server.listen(port, hostname), "listening").catch(async (error: unknown) => {
    closing.abort();
    await cluster?.close();
    throw new UsageError(
      `Cannot listen on ${hostname}, port ${port}: ${messageOf(error)}. Give another --port or --host.`,
    );
  });
  const url = `http://${formatHost({ host: hostname, port: (server.address() as AddressInfo).port })}`;
  const observe = (session: string, entry: Entry) => feeds.observe(session, entry);
  const host = openHost(
    { ...config, publicUrl: settings.publicUrl?.href ?? url },
    {
      store: cluster?.store,
      ...hostOptions,
      isolateSessions: true,
      questionsWait: true,
      showsApps: true,
      ...(tools && { onToolsChanged: () => onListChanged() }),
      observe,
    },
  );
  expectFlags(host, settings.flags);
  const peers = cluster?.peers ?? localPeers(host, closing.signal, settings.warn);
  const ownLimits = { ...DEFAULT_LIMITS, ...limits };
  const feeds = createFeeds(host, peers, ownLimits.feedChars);
  const sessions = createServedSessions(host, feeds, peers, settings.warn);
  const parts = {
    ...settings,
    host,
    peers,
    feeds,
    sessions,
    limits: ownLimits,
    closing: closing.signal,
  };
  const service: HttpService = { ...parts, runs: createRuns(parts), openStream: countStreams(parts) };
  const app = createApp(service, users);
  const onListChanged = mountMcp(app, service, tools);
  // The models' and servers' SDKs share this process, so they keep Node's own Request and Response.
  server.on("request", getRequestListener(app.fetch, { overrideGlobalObjects: false }));

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    const drained = host.sessions.drain(HAND_OVER);
    closing.abort(HAND_OVER);
    await drained;
    await host.close();
    await cluster?.close();
    server.closeIdleConnections();
    await unlessAborted(closed, closing.signal, FLUSH_MS);
    server.closeAllConnections();
  }

  await Promise.all([service.runs.carryOn(), endDeadClients(service)]).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  peers.watchForWork(service.runs.carryOn);
  return { service, url, close };
}
