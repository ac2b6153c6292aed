import type { Config, ServerConfig } from "../../../config/types.ts";
import { openServers } from "../../adapters/mcp/index.ts";
import type { PooledServer } from "../../adapters/mcp/server.ts";
import { createSystem } from "../../adapters/system/index.ts";
import { didYouMean } from "../../base/did-you-mean.ts";
import { UsageError } from "../../base/errors.ts";
import { createMask, type Mask } from "../../base/secrets.ts";
import { couldRun } from "../../gate/rules/could-run.ts";
import { EXIT_CODES } from "./run/ending.ts";
import { report } from "./terminal.ts";

/** For commands that need servers but no model: opens those that are wanted, and closes them after `use`. */
export async function withServers<Value>(
  config: Config,
  options: { only: ServerConfig[]; ignoreLock?: boolean },
  use: (servers: readonly PooledServer[], mask: Mask) => Promise<Value>,
): Promise<Value> {
  const system = createSystem(config.env);
  const mask = createMask(config.secrets);
  try {
    const pool = openServers(
      { ...config, servers: options.only },
      {
        system,
        mask,
        ignoreLock: options.ignoreLock,
        couldRun: (server, name) => couldRun(config, server, name),
        onWarning: (message) => report("warning", message),
        onStatus({ name, status, message }) {
          const fatal = status === "failed" && !config.servers.find((server) => server.name === name)?.optional;
          if (fatal) process.exitCode = EXIT_CODES.server_failed;
          if (message) report(fatal ? "error" : "warning", message);
        },
      },
    );
    return await use(pool.servers, mask).finally(pool.close);
  } finally {
    await system.close();
  }
}

/** The server of that name, or without a name all that are not bundled. */
export function chooseServers({ servers }: Config, name?: string): ServerConfig[] {
  if (name === undefined) return servers.filter(({ transport }) => transport.type !== "builtin");
  const names = servers.map((server) => server.name);
  if (names.includes(name)) return servers.filter((server) => server.name === name);
  const hint = didYouMean(name, names) || ` The servers are: ${names.join(", ") || "none"}.`;
  throw new UsageError(`There is no server "${name}".${hint}`);
}
