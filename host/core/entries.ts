import type { Price } from "../../config/types.ts";
import type { JsonObject } from "../base/json.ts";
import type { LoggedPart } from "./content.ts";
import type { FlowUpdate, Label } from "./flow.ts";
import type { Mode } from "./mode.ts";
import type { Failure, Reply, ToolSpec } from "./model.ts";
import type { Answer, Grant, Question } from "./question.ts";
import type { Tool, ToolResult } from "./tool.ts";
import type { Spend } from "./usage.ts";

/** The version of the entries below. A change that an older maitre would misread raises it. */
export const LOG_VERSION = 2;

/** One record of a session's log. `seq` counts from 0 without gaps, and `at` is milliseconds since 1970. */
export type Entry = NewEntry & { seq: number; at: number };
export type EntryOf<Type extends NewEntry["type"]> = Extract<Entry, { type: Type }>;

/** An entry before the journal gives it its `seq` and `at`. */
export type NewEntry =
  | SessionEntry
  /**
   * A run begins, and limits count from here. One that `continues`, as after an approval, keeps its counts.
   * `site` tells its workspace from a folder of the same path on another machine.
   */
  | { type: "run"; flags: Flags; continues?: boolean; site?: string; caller?: Caller }
  /** The user changed the mode during the run. */
  | { type: "mode"; mode: Mode }
  /** The system prompt and tools of every later request. Thinking from before this entry is not sent again. */
  | { type: "settings"; system: string; tools: ToolSpec[] }
  | InputEntry
  | (Omit<Reply, "type"> & { type: "reply"; model: string; ms: number; price?: Price })
  | RetryEntry
  | DecisionEntry
  /** `resume` holds the state of a tool that itself asked. `change` is a digest of the edit that an approval showed. */
  | { type: "question"; call: string; question: Question; resume?: { state: unknown }; spend?: Spend; change?: string }
  /** One that is `live` went straight to a running call, whose question is not logged. It says who gave it, and why. */
  | { type: "answer"; call: string; answer: Answer; by: Answerer; user?: string; live?: true }
  /** Calls that this rule covers need no approval for the rest of the session. */
  | { type: "grant"; grant: Grant }
  /** What a subagent has taken in, or at the start of its own log, what its parent had. */
  | ({ type: "flow" } & FlowUpdate)
  | StartedEntry
  /** The server runs the call as a task. From here on the call is collected by this id, and never sent again. */
  | { type: "task"; call: string; id: string }
  | FinishedEntry
  | CompactionEntry
  /** The run has ended. `request` is set if a failed model request ended it. */
  | ({ type: "stop"; spend?: Spend; request?: Pick<RetryEntry, "model" | "kind" | "ms"> } & Ending);

export interface Ending {
  reason: StopReason;
  message?: string;
  /** Who interrupted it, if they have a name. */
  user?: string;
  /** It was interrupted only so that another process could carry it on. */
  handedOver?: true;
}

/** Marks a run of the HTTP service. */
export interface Caller {
  /** Whose request began it, or carried it on. There is none if the service took it up again by itself. */
  user?: string;
  /** Digests of the request's idempotency key, and of its body. */
  key?: string;
  body?: string;
  /** Its prompt waits in the database, for a worker. */
  queued?: true;
}

export interface SessionEntry {
  type: "session";
  version: number;
  id: string;
  workspace: string;
  /** The folder inside the workspace that the user started it in. */
  startedIn?: string;
  configFile?: string;
  /** That file was named, and so was read without the user's own config. */
  configAlone?: true;
  /** The branch and state of the workspace's git repository, in words. */
  git?: string;
  /** Who began it. */
  user?: string;
  /** How many of its entries a fork copied from another session. A log without it may or may not be a fork. */
  copied?: number;
  /** The start of the first prompt. */
  title: string;
  /** It holds the calls of a client or an app, which no model of ours made, and has no conversation to carry on. */
  direct?: true;
  /** Its client has no connection that ends with it, and so goes on in its user's next session that is marked so. */
  sessionless?: true;
  /** The session and call that started this one, if it is a subagent's. */
  parent?: { session: string; call: string };
}

export const ON_ASK_MODES = ["deny", "fail", "wait", "allow"] as const;

/** What an embedding program says of a run. A session keeps it, as it keeps its flags. */
export interface RunContext {
  /** Whom the run is for. */
  user?: string;
  /** Added to the config's instructions. */
  instructions?: string;
  /** Any JSON. It is stored, and the model does not see it. */
  metadata?: JsonObject;
}

/** The run flags, which a session keeps through `resume` and `approve`. Add one, and the compiler names what lacks it. */
export interface Flags extends RunContext {
  model?: string;
  agent?: string;
  maxTurns?: number;
  maxCost?: number;
  /** In milliseconds. */
  maxTime?: number;
  onAsk?: (typeof ON_ASK_MODES)[number];
  readOnly?: boolean;
  mode?: Mode;
  outputSchema?: JsonObject;
}

export interface InputEntry {
  type: "input";
  /**
   * `cut` and `stuck` are the loop's own nudges, `dropped` says that the user's last message was called off or went
   * unanswered, `permissions` gives the mode and what is allowed, and `note` is other news, such as an undo.
   */
  source: "user" | "memory" | "hook" | "cut" | "stuck" | "dropped" | "note" | "permissions";
  /** The command of the `stop` hook that sent the model back with this. */
  stopHook?: string;
  /** After a refusal: the conversation from the entry with this `seq` up to here is left out. */
  refusedFrom?: number;
  parts: LoggedPart[];
  /** For a note that servers have lost their state: the ids of their instances. */
  lost?: string[];
}

export interface RetryEntry {
  type: "retry";
  model?: string;
  kind: Failure["kind"];
  message: string;
  /** How long the failed request took. */
  ms: number;
  delayMs: number;
  /** The model that takes over. */
  fallback?: string;
  spend?: Spend;
}

interface CallFields {
  call: string;
  tool: string;
  arguments: JsonObject;
}

/** `client` is a program that maitre serves, `flag` is `--on-ask`, and `default` is the refusal when there is nobody to ask. */
export type Answerer = "user" | "client" | "flag" | "default";

export interface DecisionEntry extends CallFields {
  type: "decision";
  verdict: "allow" | "deny";
  by: "rule" | "hook" | Answerer;
  rule?: string;
  line?: number;
}

/** The intent to run a call. For one that is not read-only, it is on disk first. */
export interface StartedEntry extends CallFields {
  type: "started";
  readOnly: boolean;
  origin?: Tool["origin"];
  parent?: string;
}

export interface FinishedEntry
  extends CallFields,
    Omit<ToolResult, "content" | "isError" | "structured" | "raw" | "app"> {
  type: "finished";
  /** `invalid`, `denied` and `not_started` never ran. `interrupted` and `unknown` may have had effects. */
  status: "ok" | "error" | "invalid" | "denied" | "not_started" | "interrupted" | "unknown";
  /** As the model sees it. */
  content: LoggedPart[];
  /** Set when `content` is cut: the bytes of the whole text, which the log holds under the call's id. */
  wholeBytes?: number;
  /** For a call with an app: its server, and the keys under which the log holds its resource and its whole result. */
  app?: { server: string; resource: string; result: string };
  /** A hash of the tool, the arguments and the whole result, to tell when a model repeats itself. */
  digest: string;
  /** For a call refused for want of approval: the `allow` rule that would let it run. */
  remedy?: string;
  /** For a call that started: its labels, and what its result adds to the session's flow. */
  labels?: Label[];
  flow?: FlowUpdate;
  /** The call that made this one. */
  parent?: string;
}

export interface CompactionEntry {
  type: "compaction";
  /** What is older than the entry with this `seq` is compacted. */
  upTo: number;
  /** With a summary the older rounds go. Without one, their results become stubs. */
  summary?: string;
  /** The keys of results that asked to be kept, and for which there is no longer room. */
  released?: string[];
  /** Messages from the entry `from` on are cut to this many tokens each. */
  shorten?: { from: number; tokens: number };
  /** Only images and PDFs go: those of the results, and of the messages, that are older than these entries. */
  files?: { results: number; messages: number };
  /** The model that wrote the summary. */
  model?: string;
  /** The prompt's size in tokens. */
  before: number;
  after: number;
  ms: number;
  spend?: Spend;
}

export const STOP_REASONS = [
  "completed",
  "error",
  "server_failed",
  "max_turns",
  "max_cost",
  "max_tokens",
  "max_time",
  "stuck",
  "context_full",
  "output_cut",
  "waiting",
  "hook_stopped",
  "refused",
  "denied",
  "interrupted",
] as const;
export type StopReason = (typeof STOP_REASONS)[number];
