import type { Config, ServerConfig } from "../../../config/types.ts";
import { maskShapes } from "../../base/credential-shapes.ts";
import type { Mask } from "../../base/secrets.ts";
import type { ServerDebug, ServerStatus } from "../../core/server.ts";
import type { Dial, System } from "../../core/system.ts";
import type { SandboxControl } from "./sandbox/types.ts";

export interface ServerDeps {
  system: System & { dial: Dial };
  mask: Mask;
  onStatus(status: ServerStatus): void;
  onWarning(message: string, sessions?: string[]): void;
  onToolsChanged?(): void;
  debug?: ServerDebug;
  /** Start every server, and take its tools as they are. */
  ignoreLock?: boolean;
  /** Remember the tools of servers that are not pinned, for the first request of a later run. */
  cachesTools?: boolean;
  /** Runs may stop with a question unanswered. Only the modern protocol allows that, so it is tried first. */
  questionsWait?: boolean;
  /** There is a page that shows MCP Apps. */
  showsApps?: boolean;
  /** Whether the rules could let a tool run. One that they never would may differ from the lock. */
  couldRun?(server: string, tool: string): boolean;
  /** The test for the files that the rules keep out of a bundled server's searches, if there are such rules. */
  unsearchable?(server: string): Promise<((file: string) => boolean) | undefined>;
}

/** A server's config, and what the host lends it. A reload replaces `server` and `config`, so keep no copy of them. */
export interface ServerContext {
  server: ServerConfig;
  config: Config;
  readonly deps: ServerDeps;
  sandbox?: SandboxControl;
}

/** For what a client is handed without passing the gate's masking: it hides well-known credentials too, as that does. */
export function relayMask({ deps }: ServerContext): Mask {
  return (text) => maskShapes(deps.mask(text));
}

/** The sentence `Server "NAME" PREDICATE`, masked. Every message about a server is made here, as it may quote one. */
export function aboutServer({ server, deps }: ServerContext, predicate: string): string {
  return deps.mask(`Server "${server.name}" ${predicate}`);
}

/** Warns the user, as in `warn(serverContext, "is still starting.")`. With `sessions`, other runs are not told. */
export function warn(serverContext: ServerContext, predicate: string, sessions?: string[]): void {
  serverContext.deps.onWarning(aboutServer(serverContext, predicate), sessions);
}
