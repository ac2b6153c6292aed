import type { Config, ServerConfig } from "../../../config/types.ts";
import { lockCommand } from "./config-flag.ts";
import { type Lock, type Pin, readLock, sourceOf } from "./lock/file.ts";
import { controlSandbox } from "./sandbox/control.ts";
import { createServer, type PooledServer } from "./server.ts";
import { type ServerContext, type ServerDeps, warn } from "./server-context.ts";

/** The servers of one config. Any number of sessions may share it. */
export interface ServerPool {
  /** In the config's order. */
  readonly servers: readonly PooledServer[];
  /** Follows an edited config. Only a server that has failed, or whose way of connecting has changed, is restarted. */
  update(config: Config): Promise<void>;
  close(): Promise<void>;
}

interface Member {
  serverContext: ServerContext;
  server: PooledServer;
  /** The settings whose change needs a restart, as JSON. */
  identity: string;
}

/** Starts every server at once, except locked ones, which start at their first call, and returns without waiting for them. */
export function openServers(first: Config, deps: ServerDeps): ServerPool {
  let members: Member[] = [];
  let updated: Promise<unknown> = Promise.resolve();
  let closed = false;

  function plan(config: Config): { serverContext: ServerContext; pin?: Pin; identity: string; hint?: string }[] {
    const files = deps.ignoreLock ? [] : lockFilesOf(config);
    const locks = new Map<string | undefined, Lock | undefined>(files.map((file) => [file, readLock(file)]));
    return config.servers.map((server) => {
      const { pin, hint } = pinFor(server, locks.get(server.lockFile ?? config.lockFile));
      const { name, transport, sandbox, protocol, roots, skipped } = server;
      const identity = JSON.stringify([name, transport, sandbox, protocol, roots, skipped, pin]);
      return { serverContext: { server, config, deps }, pin, identity, hint };
    });
  }

  function open({ serverContext, pin, identity, hint }: ReturnType<typeof plan>[number]): Member {
    if (hint) warn(serverContext, `${hint}, so it is not pinned. To pin it, run: ${lockCommand(serverContext.config)}`);
    const create = serverContext.server.sandbox ? createSandboxedServer : createServer;
    const server = create(serverContext, pin);
    server.copy = (onStatus) =>
      create(
        { server: serverContext.server, config: serverContext.config, deps: { ...deps, onStatus, cachesTools: false } },
        pin,
      );
    if (serverContext.server.skipped) deps.onStatus(server.status());
    return { serverContext, server, identity };
  }

  async function update(config: Config): Promise<void> {
    const wanted = plan(config);
    const leaving = members.filter(
      (member) =>
        member.server.status().status === "failed" || !wanted.some(({ identity }) => identity === member.identity),
    );
    // The old process goes first: it may hold a port or a file that the new one needs.
    await Promise.all(leaving.map(({ server }) => server.close()));
    if (closed) return;
    members = wanted.map((planned) => {
      const staying = members.find((member) => member.identity === planned.identity && !leaving.includes(member));
      if (staying) Object.assign(staying.serverContext, planned.serverContext);
      return staying ?? open(planned);
    });
  }

  members = plan(first).map(open);
  return {
    get servers() {
      return members.map(({ server }) => server);
    },
    update(config) {
      const done = updated.then(() => update(config));
      updated = done.catch(() => {});
      return done;
    },
    async close() {
      closed = true;
      await Promise.all([updated, ...members.map(({ server }) => server.close())]);
    },
  };
}

function createSandboxedServer(serverContext: ServerContext, pin: Pin | undefined): PooledServer {
  const sandbox = controlSandbox(serverContext, () => server);
  const server = createServer(Object.assign(serverContext, { sandbox }), pin);
  const { close } = server;
  return Object.assign(server, { sandbox, close: () => close().finally(sandbox.close) });
}

/** The config's own lock file, and that of each other layer with a server to pin. */
export function lockFilesOf({ lockFile, servers }: Config): string[] {
  const others = servers.filter(({ transport }) => transport.type !== "builtin").map((server) => server.lockFile);
  return [...new Set([lockFile, ...others])].filter((file) => file !== undefined);
}

/** A server's entry in the lock file. If it has none that fits, `hint` says why, for `aboutServer`. */
export function pinFor(server: ServerConfig, lock: Lock | undefined): { pin?: Pin; hint?: string } {
  if (!lock || server.transport.type === "builtin" || server.skipped) return {};
  const pin = lock.get(server.name);
  if (!pin) return { hint: "is not in the lock file" };
  return pin.source === sourceOf(server)
    ? { pin }
    : { hint: "has another command, args or url than when it was locked" };
}
