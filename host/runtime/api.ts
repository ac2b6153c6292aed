import type { Config, ModelConfig } from "../../config/types.ts";
import type { JsonObject } from "../base/json.ts";
import type { Mask } from "../base/secrets.ts";
import type { Part } from "../core/content.ts";
import type { Entry, Flags, StopReason } from "../core/entries.ts";
import type { Event, RunResult } from "../core/events.ts";
import type { Store } from "../core/log.ts";
import type { Mode } from "../core/mode.ts";
import type { Model } from "../core/model.ts";
import type { Hook, Rules, Verdict } from "../core/policy.ts";
import type { Answer, Asker } from "../core/question.ts";
import type { Ranker } from "../core/search.ts";
import type { Server, ServerDebug } from "../core/server.ts";
import type { State } from "../core/state.ts";
import type { CallContext, Catalog, Tool, ToolResult } from "../core/tool.ts";
import type { Schema } from "./standard-schema.ts";

/** Text, or text and attachments. With none, a session is carried on from where it stopped. */
export type Prompt = string | Part[] | undefined;

/** Under `exactOptionalPropertyTypes`, an option may be given as `undefined` only if its type says so. */
type OrUndefined<Options> = { [Key in keyof Options]?: Options[Key] | undefined };

export interface RunOptions<Output = unknown> extends OrUndefined<Flags> {
  /** The session to carry on. By default a new one is made. */
  session?: string | undefined;
  signal?: AbortSignal | undefined;
  /** A zod schema for the answer. The result's `output` is then a value of its type. */
  output?: Schema<Output> | undefined;
  answer?: LateAnswer | undefined;
}

/** The answer to what a waiting session asks: to these calls' questions, or else to all of them. */
export type LateAnswer = Answer & { calls?: string[] };

export interface SessionInfo {
  id: string;
  /** The start of the first prompt. */
  title: string;
  /** Who began it. */
  user: string | undefined;
  /** It holds the tool calls of an MCP client, and cannot be carried on. */
  direct?: true;
  /** In milliseconds since 1970. */
  createdAt: number;
  updatedAt: number;
  /** How its last run ended. There is none while it runs, or after a crash. */
  stop: StopReason | undefined;
}

export interface StoredSession extends SessionInfo {
  metadata: JsonObject | undefined;
  messages: { role: "user" | "assistant"; text: string }[];
  /** Its replies, calls and questions, as its runs gave them. */
  events: Event[];
  /** That of its last run, if that has stopped. */
  result: RunResult | undefined;
}

export interface Agent {
  /** Does a task, and gives its result. Every way that a run can end is a result: see `stop`. */
  run<Output = unknown>(prompt: Prompt, options?: RunOptions<Output>): Promise<RunResult<Output>>;
  /** The same, as events of which the last is the result. Leaving the loop early interrupts the run. */
  stream(prompt: Prompt, options?: RunOptions): AsyncIterable<Event>;
  /** The workspace's sessions, newest first. With `user`, only those that this user began. */
  listSessions(filter?: { user?: string | undefined }): Promise<SessionInfo[]>;
  /** It may be running. It throws a `UsageError` if the workspace has no such session. */
  readSession(id: string): Promise<StoredSession>;
  /** Interrupts any run, waits until it has logged its stop, and ends the servers. */
  close(): Promise<void>;
}

/** What maitre's own drivers may set besides. */
export interface HostRunOptions<Output = unknown> extends RunOptions<Output> {
  ask?: Asker;
  /** `ask` waits for whoever comes, so the `question` hooks hear of its questions too. */
  asksAnyone?: boolean;
  /** `ask` takes the questions that `onAsk: "wait"` would store, even if the session has kept that flag. */
  asksNow?: boolean;
  /** Hears each event but the result, with the session's state. The run waits for it, unless it has been interrupted. */
  onEvent?(event: Event, state: State): unknown;
  /** `session` need not exist yet. */
  mayBeNew?: boolean;
  /** Takes the messages that the user has sent since it was last called. */
  inbox?(): Part[][];
  /** The mode that the user has chosen by now, in place of `mode`. It is asked for at each call. */
  chosenMode?(): Mode | undefined;
  /** The session whose tool has started this run, and waits for it. */
  within?: string;
  /** The run is part of a chat. */
  chat?: boolean;
  /**
   * Makes the call safe to repeat after a crash: `session` is started with the prompt if it has none yet,
   * and otherwise its one run is continued, or only reported if it has completed.
   */
  idempotent?: boolean;
  /** With `idempotent`: a run that stopped short is followed by a new one, with fresh limits and only the flags given now. */
  retryFailed?: boolean;
}

export interface ActiveRun {
  readonly session: string;
  readonly result: Promise<RunResult>;
  /** Aborts when the run is cancelled. */
  readonly signal: AbortSignal;
  /** It waits for `ask` to answer. */
  isAsking: boolean;
  /** Interrupts it, and waits until it has logged its stop. */
  cancel(reason?: unknown): Promise<void>;
}

/** The runs under way in this process, one at most for a session. What a session cannot take is a `SessionError`. */
export interface Sessions {
  /** It throws if the session has a run, unless that was cancelled: then the new one begins once that has ended. */
  start(prompt: Prompt, options?: HostRunOptions): ActiveRun;
  /** Answers a session that stopped as `waiting`, and carries its run on. */
  answer(session: string, answer: LateAnswer, options?: HostRunOptions): ActiveRun;
  find(session: string): ActiveRun | undefined;
  /** Cancels the session's run, if it has one. */
  cancel(session: string): Promise<void>;
  /** Cancels it too, and ends what the session has left in its own copies of the servers. */
  release(session: string): Promise<void>;
  /** Cancels every run, and refuses new ones. With `HAND_OVER` as the reason, another process can carry them on. */
  drain(reason?: unknown): Promise<void>;
}

/** An agent, with what the CLI and the other drivers need besides. */
export interface Host extends Agent {
  readonly config: Config;
  readonly servers: readonly Server[];
  readonly sessions: Sessions;
  run<Output = unknown>(prompt: Prompt, options?: HostRunOptions<Output>): Promise<RunResult<Output>>;
  stream(prompt: Prompt, options?: HostRunOptions): AsyncIterable<Event>;
  /** Hears servers' statuses and warnings, also between runs. A run hears those that concern it too. */
  listen(listener: (event: Event) => void): () => void;
  /** Masks the secrets of the config, and of those that it replaced. */
  mask: Mask;
  store(): Promise<Store>;
  /** The model that a run with these flags would use. It throws a `UsageError` if that cannot be opened. */
  model(flags?: Flags): Promise<Model>;
  /** The tools that such a run would have, once every server has started or failed. */
  catalog(flags?: Flags): Promise<Catalog & Pick<Rules, "toolVerdict" | "labelsOf">>;
  /** The search by meaning, if the config has a model for it. */
  ranker(): Ranker | undefined;
  explain(name: string, args: JsonObject, flags?: Flags): Promise<Verdict>;
  /** One call through the gate, with no model and no session. It gives the whole result. */
  call(name: string, args: JsonObject, options?: CallOptions): Promise<ToolResult>;
  /** The tools, for a client that brings its own model, or for an app. */
  directCalls(flags?: Flags, origin?: DirectOrigin): Promise<DirectCalls>;
  /** Summarises all of a session's rounds now, with `focus` as the user's wish for that. It gives nothing if there are none. */
  compact(session: string, options?: Flags & { signal?: AbortSignal; focus?: string }): Promise<Event | undefined>;
  /** Follows an edited config, and is for between runs. Only the servers that changed are restarted. */
  reload(config: Config): Promise<void>;
}

export interface CallOptions extends Flags {
  signal?: AbortSignal;
  ask?: Asker;
  onEvent?(event: Event): void;
}

/** Who makes some direct calls. */
export interface DirectOrigin {
  /** It is read at the first call. */
  readonly title: string;
  /** The client cannot tell when its session has ended, and so is told what its user's earlier ones have lost. */
  sessionless?: true;
  /** For an app: the call that showed it. Its log is then a child of that session, whose servers, flags, grants and flow it starts from. */
  parent?: { session: string; call: string };
}

/** A name in the catalog, a tool, or why the caller may not use the one that it named. */
export type DirectTarget = string | Tool | { name: string; fault: string };

export type DirectCallOptions = Omit<CallOptions, keyof Flags> & Pick<CallContext, "log">;

/** The servers and the rules, as a session of direct calls has them now. */
export interface DirectView {
  servers: readonly Server[];
  catalog: Catalog;
  mask: Mask;
  /** No call to it could pass. */
  isDenied(tool: Tool): boolean;
  /** What the rules would say of a call, with the session's grants and flow. Nothing is logged. */
  judge(tool: Tool, args: JsonObject): Promise<Verdict["verdict"]>;
}

/**
 * Calls that belong together, and that no model of ours makes. They share their grants and their flow, and are scheduled
 * as one reply's are. The first one begins their session.
 */
export interface DirectCalls {
  readonly session: string;
  catalog(): Promise<Catalog>;
  /** A server's tools under their own names, with those that no catalog has. */
  listed(server: string): Promise<Tool[]>;
  /** It throws if the call cannot be logged. */
  call(tool: DirectTarget, args: JsonObject, options: DirectCallOptions): Promise<ToolResult>;
  /** For what is no call, such as a listing. The session keeps its copies of the servers meanwhile, and closing aborts it. */
  withView<Value>(signal: AbortSignal, work: (view: DirectView, signal: AbortSignal) => Promise<Value>): Promise<Value>;
  /** Interrupts the calls under way, and lets go of the log and the servers. */
  close(): Promise<void>;
}

/** Parts that a driver may add or replace. */
export interface HostOptions {
  /** Tools that are functions of the embedding program. */
  tools?: Tool[];
  /** Warnings that the first listener has yet to hear. */
  warnings?: string[];
  /** For a host with many sessions: each gets its own copy of every server that may hold state. */
  isolateSessions?: boolean;
  /** Starts every server, whatever the lock file says. */
  ignoreLock?: boolean;
  /** Every request waits for the servers' live tools, and none are remembered. */
  ignoreToolCache?: boolean;
  /** There is a page that shows MCP Apps. */
  showsApps?: boolean;
  /** Runs will have `onAsk: "wait"`. A server's own question can wait only if this is known when it is started. */
  questionsWait?: boolean;
  /** The one who answers questions owns the config, so they may allow a host that a sandbox has refused. */
  askAboutHosts?: boolean;
  /** Stands in for a model, or wraps the one that `open` gives. */
  model?(model: ModelConfig, open: () => Promise<Model>): Promise<Model>;
  /** Stands in for the servers, or wraps the ones that `open` starts. */
  servers?(open: () => Servers): Servers;
  /** Stands in for each tool of a catalog, or wraps it. */
  tool?(tool: Tool): Tool;
  /** Stands in for the hook commands, or wraps the ones that `open` gives. */
  hooks?(open: () => Hook[]): Hook[];
  /** Stands in for the search by meaning, or wraps it. Its model is opened only when it is called. */
  ranker?(ranker: Ranker): Ranker;
  /** A store that the caller owns and closes. */
  store?: Store;
  /** Hears that a server has announced a change of its tools. */
  onToolsChanged?(): void;
  debug?: ServerDebug;
  /** Hears each entry of each session once it is stored. */
  observe?(session: string, entry: Entry): void;
}

export interface Servers {
  readonly servers: readonly Server[];
  update(config: Config): Promise<void>;
  close(): Promise<void>;
}
