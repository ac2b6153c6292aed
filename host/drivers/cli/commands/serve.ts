import { type Command, InvalidArgumentError, Option } from "commander";
import type { Config } from "../../../../config/types.ts";
import { childController } from "../../../base/abort.ts";
import type { Flags } from "../../../core/entries.ts";
import { firstTimes } from "../../../core/once.ts";
import type { ServerStatus } from "../../../core/server.ts";
import type { Host } from "../../../runtime/api.ts";
import { chooseAgent } from "../../../runtime/run-settings.ts";
import { requiredFailures } from "../../../runtime/server-failures.ts";
import { DEFAULT_LIMITS } from "../../serve/http/limits.ts";
import { guardNesting } from "../../serve/nesting.ts";
import { addSubmitFlags, refuseStrayFlag } from "../batch/temporal-flags.ts";
import { locate, openConfig } from "../open-config.ts";
import { EXIT_CODES } from "../run/ending.ts";
import { type AgentFlags, addAgentFlags, flagsOf, positiveInteger } from "../run/flags.ts";
import type { HttpOptions } from "../serve-http.ts";
import { reopenSession } from "../sessions/find.ts";
import { rememberPlace } from "../sessions/state-folders.ts";
import { isInteractive, report } from "../terminal.ts";
import { withHost, withInterrupt } from "../with-host.ts";

interface McpOptions extends AgentFlags {
  tools?: boolean;
}

const MODEL_FLAGS = ["model", "maxTurns", "maxCost", "maxTime", "outputSchema"];

const isNew = firstTimes();

/** A warning about a server is heard from its host, and again from each run that is under way. */
function warn(message: string): void {
  if (isNew(message)) report("warning", message);
}

export function define(command: Command): void {
  addAgentFlags(command.command("mcp").description("be an MCP server on stdio, with the agent as its one tool"))
    .addOption(new Option("--tools", "offer the merged tools instead, behind the rules").conflicts(MODEL_FLAGS))
    .action(serveMcp);
  addAgentFlags(command.command("acp").description("be an editor's agent, by the Agent Client Protocol")).action(
    serveAcp,
  );
  addSubmitFlags(addAgentFlags(command.command("http").description("be a service for a team, with an API and a page")))
    .option("--port <number>", "the port to listen on, or 0 for any free one", portNumber, 7433)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--url <url>", "where callers reach it, if by a name or through a proxy", publicUrl)
    .option("--tools", "at /mcp, offer the merged tools in place of the agent")
    .option("--max-runs <count>", "the most runs at once", positiveInteger, DEFAULT_LIMITS.runs)
    .hook("preAction", (http) => refuseStrayFlag(http, "a service"))
    .action(async (options: HttpOptions) => (await import("../serve-http.ts")).serveHttp(options, logHostEvents));
  command.hook("preAction", (_, action) => {
    if (!isInteractive() || action.name() === "http") return;
    report("info", "This command is for a program to start: it waits for JSON-RPC on stdin.");
  });
}

function portNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 0 to 65535.");
}

function publicUrl(text: string): URL {
  const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (url && url.href === `${url.origin}/`) return url;
  throw new InvalidArgumentError("Give a scheme and a host with no path, such as https://agent.example.com.");
}

async function serveMcp(options: McpOptions): Promise<void> {
  const flags = flagsOf(options);
  const config = guardNesting(await openConfig(options));
  chooseAgent(config, flags.agent); // A wrong name is thrown before anything starts.
  rememberPlace(config);
  await (options.tools ? serveTools(config, flags) : serveAgent(config, flags));
}

async function serveAgent(config: Config, flags: Flags): Promise<void> {
  async function work(host: Host, signal: AbortSignal): Promise<void> {
    logHostEvents(host);
    const [{ agentService }, { serveOnStdio }] = await Promise.all([
      import("../../serve/mcp/agent.ts"),
      import("../../serve/mcp/stdio.ts"),
    ]);
    await serveOnStdio(agentService(host, flags, warn), { config, signal, warn });
  }
  await withHost(config, work, { isolateSessions: true });
}

async function serveTools(config: Config, flags: Flags): Promise<void> {
  let recheck = () => {};
  async function work(host: Host, interrupt: AbortSignal): Promise<void> {
    logHostEvents(host);
    const [{ toolsService }, { serveOnStdio }] = await Promise.all([
      import("../../serve/mcp/tools/index.ts"),
      import("../../serve/mcp/stdio.ts"),
    ]);
    const stop = childController(interrupt);
    const started = toolsService(host, flags, warn).then((service) => {
      recheck = () => service.recheck?.();
      if (requiredFailures(host.servers).length > 0) {
        process.exitCode = EXIT_CODES.server_failed;
        stop.abort();
      }
      return service;
    });
    await serveOnStdio(started, { config, signal: stop.signal, warn });
  }
  await withHost(config, work, { onToolsChanged: () => recheck() });
}

async function serveAcp(options: AgentFlags): Promise<void> {
  const flags = flagsOf(options);
  const { serveEditor } = await import("../../serve/acp/index.ts");
  async function configFor(workspace: string): Promise<Config> {
    const config = await openConfig({ config: options.config, workspace });
    rememberPlace(config);
    return config;
  }
  const reopen = (session: string) => reopenSession(session, options);
  const workspace = options.workspace && locate(options).workspace;
  await withInterrupt((signal) =>
    serveEditor({ flags, workspace, signal, warn, configFor, reopen, onHost: logHostEvents }),
  );
}

/** A client keeps a server's stderr as its log. */
function logHostEvents(host: Host): void {
  const logFailure = ({ name, status, message }: ServerStatus) => {
    const required = host.servers.some((server) => server.name === name && !server.optional);
    if (message && (status === "failed" || status === "skipped")) report(required ? "error" : "warning", message);
  };
  for (const server of host.servers) logFailure(server.status());
  host.listen((event) => {
    if (event.type === "warning") warn(event.message);
    if (event.type === "server") logFailure(event);
  });
}
