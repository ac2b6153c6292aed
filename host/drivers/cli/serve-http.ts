import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { checkUsers, OWNER } from "../../../config/users.ts";
import { isLoopback } from "../../base/hosts.ts";
import type { Host } from "../../runtime/api.ts";
import { chooseAgent } from "../../runtime/run-settings.ts";
import type { SubmitOptions } from "../batch/temporal/queue.ts";
import { startService } from "../serve/http/index.ts";
import { guardNesting } from "../serve/nesting.ts";
import { requireCluster } from "./batch/temporal-flags.ts";
import { openConfig } from "./open-config.ts";
import { type AgentFlags, flagsOf } from "./run/flags.ts";
import { rememberPlace } from "./sessions/state-folders.ts";
import { print, report } from "./terminal.ts";
import { withInterrupt } from "./with-host.ts";

export interface HttpOptions extends AgentFlags, SubmitOptions {
  port: number;
  host: string;
  url?: URL;
  maxRuns: number;
  tools?: boolean;
}

export async function serveHttp(options: HttpOptions, onHost: (host: Host) => void): Promise<void> {
  const flags = flagsOf(options);
  const config = guardNesting(await openConfig(options));
  chooseAgent(config, flags.agent); // A wrong name is thrown before anything starts.
  const temporal = options.temporal === undefined ? undefined : options;
  if (temporal) requireCluster("service", config);
  rememberPlace(config);
  const made = Object.keys(config.users ?? {}).length > 0 ? undefined : randomBytes(24).toString("hex");
  const users = made ? { [OWNER]: made } : { ...config.users };
  checkUsers(users);
  if (made) config.secrets.push(made);
  const { port, host: hostname, maxRuns: runs } = options;
  const publicUrl = options.url ?? (config.publicUrl ? new URL(config.publicUrl) : undefined);
  const warn = (message: string) => report("warning", message);
  await withInterrupt(async (interrupt) => {
    const { service, url, close } = await startService(config, {
      flags,
      port,
      hostname,
      publicUrl,
      users,
      tools: options.tools,
      limits: { runs },
      temporal,
      warn,
    });
    onHost(service.host);
    // Without a model, every caller's run would be refused. Workers have their own.
    if (!options.tools && !temporal) {
      await service.host.model(flags).catch(async (error: unknown) => {
        await close();
        throw error;
      });
    }
    print(`Listening on ${url}`);
    if (made) print(`Token: ${made}\nPage: ${publicUrl?.origin ?? url}/#token=${made}`);
    if (!isLoopback(hostname) && publicUrl?.protocol !== "https:") {
      warn("Tokens and prompts cross the network unencrypted. Put a proxy with TLS in front, and name it with --url.");
    }
    if (!interrupt.aborted) await once(interrupt, "abort");
    await close();
  });
}
