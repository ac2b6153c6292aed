import { constants } from "node:os";
import type { Config } from "../../../config/types.ts";
import { childController } from "../../base/abort.ts";
import type { Flags } from "../../core/entries.ts";
import type { Host, HostOptions } from "../../runtime/api.ts";
import { openHost } from "../../runtime/host.ts";
import { expectFlags } from "../../runtime/sandboxed-tools.ts";
import { openConfig } from "./open-config.ts";
import { EXIT_CODES } from "./run/ending.ts";
import { report, reportWarnings } from "./terminal.ts";
import { serverDebug } from "./verbose.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Does a command's work. The first signal aborts `interrupt` and sets the exit code.
 * A second one exits at once, and leaves the servers to the watcher.
 */
export async function withInterrupt(work: (interrupt: AbortSignal) => Promise<void>): Promise<void> {
  const interrupt = childController();
  let code: number | undefined;
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (code !== undefined) process.exit(code);
      code = 128 + constants.signals[signal];
      interrupt.abort();
    });
  }
  try {
    await work(interrupt.signal);
  } finally {
    if (code !== undefined) process.exitCode = code;
  }
}

/** Like `withInterrupt`, with a host that is closed whatever happens. */
export async function withHost(
  source: Config | { config?: string },
  work: (host: Host, interrupt: AbortSignal) => Promise<void>,
  options?: HostOptions,
): Promise<void> {
  const config = "servers" in source ? source : await openConfig(source);
  await withInterrupt(async (interrupt) => {
    const host = openHost(config, options);
    try {
      await work(host, interrupt);
    } finally {
      await host.close();
      // Prints the warnings that no listener got, such as that the last traces were not delivered.
      host.listen(reportWarnings);
    }
  });
}

/**
 * For a command that looks at the tools without a run. It prints warnings, and an interrupt closes the servers,
 * which ends any wait for them. A required server that failed makes it exit 3, and then the work is not done.
 */
export function withTools(
  source: { config?: string; verbose?: number } & Pick<Flags, "readOnly" | "mode">,
  work: (host: Host, interrupt: AbortSignal) => Promise<void>,
): Promise<void> {
  async function listThenWork(host: Host, interrupt: AbortSignal): Promise<void> {
    host.listen(reportWarnings);
    expectFlags(host, source);
    const close = () => void host.close();
    interrupt.addEventListener("abort", close);
    await Promise.all(host.servers.map((server) => server.list()));
    interrupt.removeEventListener("abort", close);
    if (interrupt.aborted) return;
    for (const server of host.servers) {
      const { status, message = `Server "${server.name}" did not start.` } = server.status();
      if (status === "failed" || status === "skipped") report(server.optional ? "warning" : "error", message);
      if (status === "failed" && !server.optional) process.exitCode = EXIT_CODES.server_failed;
    }
    if (process.exitCode !== EXIT_CODES.server_failed) await work(host, interrupt);
  }
  return withHost(source, listThenWork, { debug: serverDebug(source.verbose) });
}
