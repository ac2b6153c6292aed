import type { Preset, Provider } from "./providers.ts";
import type { ConfigFields, ModelFields } from "./schema/config.ts";
import type { ServerFields } from "./schema/server.ts";

/** The map form of a key, or one entry of it, as the schema reads it. */
type MapOf<Key> = Exclude<Key, string | boolean | undefined>;

/**
 * A loaded config: defaults applied, variables expanded, paths absolute, durations in milliseconds.
 * It is plain data. A key is declared in `schema/`, and is listed again in this file only if loading changes its type.
 */
export interface Config
  extends Omit<
    ConfigFields,
    "$schema" | "extends" | "servers" | "mcpServers" | "model" | "hooks" | "agents" | "search"
  > {
  /** Absent for a config given as an object. */
  file?: string;
  /** The files that it was merged from, lowest first. */
  layers: string[];
  /** The file was found and not named, so the user's own config and notes apply too. */
  withUser: boolean;
  /** Where each setting is written, by a name such as `limits.turns` or `servers.shell`. */
  origins: Record<string, Location[]>;
  /** The `.env` files that were looked for. */
  envFiles: string[];
  /** The folder of `file`, or else the workspace. */
  folder: string;
  workspace: string;
  /** The folder inside the workspace that the user started maitre in, if not the workspace itself. */
  startedIn?: string;
  /** The environment, laid over the `.env` beside the file. */
  env: Env;
  /** The user's own environment, without the `.env`. */
  userEnv: Env;
  model: ModelConfig;
  instructions?: string;
  /** In the order written, with the disabled ones left out. */
  servers: ServerConfig[];
  limits: Limits;
  hooks: Record<HookEvent, HookConfig[]>;
  agents: AgentConfig[];
  /** Folders that hold skills, or that are one. */
  skills: string[];
  /** Folders of Markdown files that become commands of the chat. */
  commands: string[];
  context: ConfigFields["context"] & { resultTokens: number; memoryFiles: string[] };
  search?: { model: ModelConfig };
  checkpoints: NonNullable<ConfigFields["checkpoints"]>;
  /** Files that the command itself writes as it goes, and that an undo therefore leaves alone. */
  outputFiles?: string[];
  codeMode: boolean;
  /** A folder, or a `postgres://` URL. */
  state: string;
  /** The folder for what stays on this machine (tokens, checkpoints): `state`, or its default when that is a URL. */
  stateFolder: string;
  lockFile?: string;
  /** The files and folders that steer maitre, whether or not they exist yet. Calls that name one need approval. */
  ownFiles: string[];
  /** Values to mask: model keys, and tokens and credentials in the config. */
  secrets: string[];
  warnings: string[];
}

export type Env = Record<string, string | undefined>;

export interface ModelConfig extends Omit<MapOf<ModelFields>, "fallback"> {
  provider: Provider;
  /** Without the provider. For `script` and a `local` file, the absolute path. */
  name: string;
  apiKey?: string;
  /** A shell command that prints the key. */
  keyCommand?: { command: string; cwd: string };
  price?: Price;
  fallback?: ModelConfig;
}

/** A model that is reached over HTTP, with its provider's row. */
export type HttpModel = ModelConfig & { preset: Preset };

/** US dollars per million tokens. */
export type Price = Required<MapOf<MapOf<ModelFields>["price"]>>;

export type Limits = ConfigFields["limits"] & { turns: number };

export type Transport =
  | { type: "builtin"; builtin: string; args: string[]; env: Record<string, string>; cwd: string }
  | { type: "stdio"; command: string; args: string[]; env: Record<string, string>; cwd: string }
  /** `url` tries Streamable HTTP and then SSE; the other two were asked for by name. */
  | { type: "url" | "http" | "sse"; url: string; headers: Record<string, string>; oauth: OAuthConfig | false };

type TransportKey = "builtin" | "command" | "url" | "type" | "args" | "env" | "cwd" | "headers" | "oauth";

export interface ServerConfig extends Omit<ServerFields, TransportKey | keyof RuleSet | "disabled"> {
  name: string;
  transport: Transport;
  /** `command`, `args` and `url` as written, before variables and paths: what a lock file pins. */
  written: { command?: string; args?: string[]; url?: string };
  rules: RuleSet;
  /** The lock file of the layer that says what to start. */
  lockFile?: string;
  optional: boolean;
  /** Why an optional server cannot be started at all, such as an unset variable. */
  skipped?: string;
  startTimeout: number;
  callTimeout: number;
  defer: boolean | "auto";
  sandbox?: SandboxConfig;
  protocol: NonNullable<ServerFields["protocol"]>;
  roots: string[];
}

export type OAuthConfig = MapOf<ServerFields["oauth"]>;
export type SandboxConfig = Required<MapOf<ServerFields["sandbox"]>>;

export interface RuleSet {
  /** Absent is not the same as empty: a server with an `allow` list denies the rest by default. */
  allow?: Rule[];
  ask: Rule[];
  deny: Rule[];
  default?: ServerFields["default"];
  /** Where `default` is written, or else the server itself. */
  at?: Location;
}

export interface Rule {
  /** A glob on the tool's own name or its `server__tool` name. */
  tool: string;
  /** All must hold. */
  conditions: Condition[];
  at?: Location;
  /** The name that its server has in the layer that it comes from, if that is another. */
  writtenFor?: string;
}

export interface Condition {
  argument: string;
  /** Only when the user stated it. Otherwise it is inferred from the argument's name. */
  kind?: "path" | "command" | "url" | "sql" | "text";
  /** As written, but for variables and a leading `~`. Any may match. */
  patterns: (string | number | boolean)[];
}

export interface Location {
  file: string;
  line: number;
  column: number;
}

export type HookEvent = keyof MapOf<ConfigFields["hooks"]>;
export type HookConfig = MapOf<MapOf<ConfigFields["hooks"]>[HookEvent]>[number] & { timeout: number; cwd: string };

export interface AgentConfig extends Omit<MapOf<ConfigFields["agents"]>[string], "model"> {
  name: string;
  instructions?: string;
  model?: ModelConfig;
  limits: Partial<Limits>;
}
