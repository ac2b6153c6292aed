import type { JsonObject } from "../base/json.ts";
import { type Part, textPart } from "./content.ts";
import type { Label } from "./flow.ts";
import type { ServerInstance } from "./lost-state.ts";
import type { ToolSpec } from "./model.ts";
import type { Answer, Elicitation, Question } from "./question.ts";
import type { Spend } from "./usage.ts";

/** A provider of tools: an MCP server, the skills, the subagents or code mode. */
export interface ToolSource {
  /** Asked before every request, so it must be cheap: it gives the very same object until something changes. */
  list(): Promise<Listing>;
}

export interface Listing {
  tools: Tool[];
  /** Text for the system prompt. */
  instructions?: string;
}

/** A source gives a tool its own name and schema. The catalog replaces both with ones that every provider takes. */
export interface Tool extends ToolSpec {
  /** The server whose rules judge it, and its name there. The host's own tools have none, and need no approval. */
  origin?: { server: string; name: string };
  /** What else its server lists about it, unchecked. Only a client that maitre serves sees it. */
  details?: { title?: string; annotations?: JsonObject; outputSchema?: JsonObject };
  /** Who alone may call it. By default both the model and its server's apps may. */
  visibility?: "model" | "app";
  /** It changes nothing, so it may run beside others, and again after a crash. */
  readOnly: boolean;
  /** For a tool that is read-only with some arguments alone. */
  readOnlyFor?(args: JsonObject, catalog: Catalog): boolean;
  /** Its server marks it read-only, but the call at hand names a file to save. */
  savesFile?: boolean;
  /** It keeps a log of its own, so after a crash it is called again to carry on. */
  resumable?: boolean;
  /** The model has begun a call to it: a chance to start a sleeping server. */
  prepare?(): void;
  /** Waits until the session has the tool's server to itself, or the signal aborts. The call is not logged as started yet. */
  reserve?(signal: AbortSignal): Promise<void>;
  /** The id of the instance of its server that is running, if one is. */
  instance?(): string | undefined;
  /** For a tool that only names another: the call is judged, scheduled and shown as that one, if any. */
  forward?(args: JsonObject): { name: string; arguments: JsonObject } | undefined;
  /** Where the catalog renamed keys of the schema: gives valid arguments the keys that the rules and the server know. */
  restore?(args: JsonObject): JsonObject;
  /** Looks at a call before anyone is asked about it. It changes nothing. */
  check?(args: JsonObject, seen: () => Seen): Promise<Precheck>;
  /** Calls off a task that nobody will collect. It is prompt, and never rejects. */
  cancelTask?(id: string): Promise<void>;
  /** An expected failure is an error result. After an abort it may reject or return, but must do so promptly. */
  call(args: JsonObject, context: CallContext): Promise<ToolResult | NeedsInput>;
}

/** What a session's model has been shown, as its log tells it. */
export interface Seen {
  /** When the session began. A call outside any session has none. */
  since?: number;
  /** The version in which it last saw each file, by real path. */
  files: ReadonlyMap<string, string>;
  /** It has been shown `[secret]` in place of a secret. */
  masked: boolean;
}

export type Precheck =
  | { kind: "fault"; message: string }
  /** `change` is a digest of what the call would do to a file as it is now. */
  | { kind: "fine"; change?: string };

export interface ToolResult {
  content: Part[];
  isError?: boolean;
  /** The result as data, for a script. It is neither stored nor shown to the model. */
  structured?: unknown;
  /** The MCP result that `content` was made from, masked, if the call `wantsRaw`. It is not stored. */
  raw?: JsonObject;
  /** The interface that shows `raw`, if the call `wantsApp` and its tool has one. */
  app?: AppResource;
  /** What the call spent on models. It counts toward the run's limits. */
  spend?: Spend;
  /** The id of a session that the call ran. */
  child?: string;
  /** The calls that were refused in that session. */
  denied?: Denial[];
  /** The newest result with this key outlives compaction. */
  keep?: string;
  /** The instance of a server that answered, if the call may have left state in it. */
  instance?: ServerInstance;
  /** The versions of the files that the call has shown or written, by real path. */
  files?: Record<string, string>;
  /** What takes the place of `files` if the model is shown only the two ends of the result. */
  filesIfCut?: Record<string, string>;
  /** What its server says of it, which can only add to the labels of the call. */
  labels?: Label[];
  /** A secret was masked in it. */
  masked?: true;
  /** Ends the whole run, once this result is logged. */
  halt?: Halt;
}

/** A tool's own interface, as its server gave it with one result. */
export interface AppResource {
  server: string;
  html: string;
  /** The domains that it asks to reach, unchecked. */
  csp?: unknown;
}

export interface Denial {
  call: string;
  tool: string;
  arguments: JsonObject;
  reason: string;
  /** It needed approval, and no person was asked. */
  unasked?: true;
  /** The `allow` rule that would let the call run, where one would. */
  remedy?: string;
}

export interface Halt {
  reason: "server_failed" | "hook_stopped" | "denied";
  message: string;
}

/** The call cannot go on without an answer. It is called again with it, maybe days later and in another process. */
export interface NeedsInput {
  question: Question;
  /** Plain JSON, stored in the log and handed back in `resumed`. */
  state: unknown;
  spend?: Spend;
}

export interface CallContext {
  session: string;
  id: string;
  /** The most of a result that the model will see. */
  resultTokens: number;
  signal: AbortSignal;
  resumed?: { state: unknown; answer: Answer };
  /** The task that this call has already begun at its server. The tool collects it, and begins nothing. */
  task?: string;
  /** Logs the id of a task, which comes back as `task` if the call is taken up again. */
  keepTask?(id: string): Promise<void>;
  seen?(): Seen;
  /** The digest of the change that a person approved. */
  approved?: string;
  /** The bundled shell must run the command in `auto` mode's sandbox. */
  sandboxed?: true;
  /** The caller speaks MCP itself, and can take a result as its server gave it. */
  wantsRaw?: true;
  /** The session's own model made the call, so a page may show its app. */
  wantsApp?: boolean;
  /** Takes the parameters of a server's log message, masked. */
  log?(message: JsonObject): void;
  progress(update: Progress): void;
  /** Asks a question that cannot outlast the call. With nobody to ask, it is declined. */
  ask(question: Elicitation): Promise<Answer>;
  /** Makes a call through the gate and gives its whole result. An approval that cannot be had now is a refusal. */
  call(name: string, args: JsonObject): Promise<ToolResult>;
  /** The whole text of an earlier result of this session. */
  result(id: string): Promise<string | undefined>;
}

export interface Progress {
  message?: string;
  progress?: number;
  total?: number;
}

/** The merged tools, as one run may use them. */
export interface Catalog {
  /** Every tool by the name that the model uses, denied and deferred ones too, in a stable order. */
  tools: ReadonlyMap<string, Tool>;
  /** Those that only an app may call, which are in none of the other fields. */
  appOnly?: Tool[];
  /** What goes in the request. */
  offered: ToolSpec[];
  /** The names of those that are found by search instead. */
  deferred: ReadonlySet<string>;
  /** Text for the system prompt. */
  instructions: string[];
  warnings: string[];
}

export function textResult(text: string): ToolResult {
  return { content: [textPart(text)] };
}

export function errorResult(text: string): ToolResult {
  return { content: [textPart(text)], isError: true };
}
