import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { LookupFunction } from "node:net";
import type { McpServer } from "@modelcontextprotocol/server";

/** All that a bundled server is handed. Through `spawn` and `fetch` it gets its host's sandbox, clean-up and proxy. */
export interface ServerEnvironment {
  args: string[];
  /** The folder it works in. Servers that share a process cannot use `process.cwd()`. */
  cwd: string;
  /** The folder of the config that declares it, if any. */
  configFolder?: string;
  /** It serves one client, which need not be maitre. */
  standalone?: boolean;
  /** Its environment variables, in place of `process.env`. */
  env: Record<string, string | undefined>;
  /** A folder for what outlasts a session. It may not exist yet. */
  dataFolder: string;
  /** Starts a program in a process group of its own, which `end` ends. */
  spawn(
    command: string,
    args: string[],
    options: { cwd: string; env: Record<string, string | undefined> },
  ): { child: ChildProcessWithoutNullStreams; end(): Promise<void> };
  fetch(url: string | URL, init?: RequestInit & { lookup?: LookupFunction }): Promise<Response>;
  /** Whether `spawn` puts its programs in a sandbox. */
  isSandboxed?: boolean;
  /** The same, with its programs in a sandbox that has no network. It rejects if they cannot be. */
  inSandbox?(): Promise<ServerEnvironment>;
  /** The test for the files whose lines the host's rules keep out of a search, if it has such rules. */
  unsearchable?(): Promise<((file: string) => boolean) | undefined>;
  /** Gives the host what to show if the request with this `_meta` is cancelled, as MCP then drops its answer. */
  onCancel?(meta: Record<string, unknown> | undefined, output: Promise<string>): void;
}

/** Throws, with the cause and the next step, when its arguments are wrong. */
export type ServerFactory = (host: ServerEnvironment) => McpServer;
