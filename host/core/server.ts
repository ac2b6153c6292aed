import type { Part } from "./content.ts";
import type { Relay } from "./relay.ts";
import type { Listing, ToolSource } from "./tool.ts";

export interface ServerStatus {
  name: string;
  /** `idle`: known from the lock file or the cache, and not started yet. `skipped`: optional, and lacking a variable. */
  status: "idle" | "starting" | "ready" | "restarting" | "failed" | "skipped" | "closed";
  /** What went wrong, with the next step. */
  message?: string;
}

/** Where servers' stderr and log messages go, line by line. With `wire`, so does every message. */
export interface ServerDebug {
  wire: boolean;
  print(line: string): void;
}

/** One declared MCP server. `list` waits for it to start, and is empty if it could not. */
export interface Server extends ToolSource {
  readonly name: string;
  readonly optional: boolean;
  /** Only if the config gives it one. */
  readonly sandbox?: Sandbox;
  status(): ServerStatus;
  /** Until its first start is over: the tools that it had the last time, if they are known. They cannot be called. */
  remembered?(): Listing | undefined;
  /** The end of its stderr, masked. */
  stderr(): string;
  /** Starts it if it is idle, and waits until it is ready or has failed. */
  start(): Promise<void>;
  restart(): Promise<void>;
  /** Another process or HTTP session of it, which the caller closes. */
  copy?(onStatus: (status: ServerStatus) => void): Server;
  /** Whether it is known to keep nothing for a connection, so that a copy would set nothing apart. */
  isStateless?(): boolean;
  readonly relay?: Relay;
  resources(): Promise<Resource[]>;
  readResource(uri: string): Promise<Part[]>;
  prompts(): Promise<Prompt[]>;
  getPrompt(name: string, args: Record<string, string>): Promise<Part[]>;
  close(): Promise<void>;
}

/** The part of a server's sandbox that follows the runs that use it. `readOnly` keeps it from writing the workspace. */
export interface Sandbox {
  /** Says what calls are coming, so that the server is started in the right sandbox. */
  expect(readOnly: boolean): void;
  /** Makes a call. If the sandbox must change for it, the calls in flight end first, and the server is restarted. */
  during<Value>(readOnly: boolean, signal: AbortSignal, call: () => Promise<Value>): Promise<Value>;
  /** The connections that were refused since this was last asked. */
  takeRefusals(): Refusal[];
  /** Whether the host is allowed after all. `agrees` is asked once for each, and its answer holds until the server is closed. */
  offer(refusal: Refusal, agrees: () => Promise<boolean>): Promise<boolean>;
  /** The config's line with these entries added. */
  lineFor(entries: string[]): string;
}

export interface Refusal {
  /** Where the connection was to go. */
  what: string;
  /** What `network` would have to list. */
  entry: string;
}

export interface Resource {
  /** A URI, or a URI template. */
  uri: string;
  name: string;
  description?: string;
  mimeType?: string;
}

export interface Prompt {
  name: string;
  description?: string;
  arguments: { name: string; description?: string; required?: boolean }[];
}
