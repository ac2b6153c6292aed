import { UsageError } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import type { Charge } from "./charges.ts";
import type { Entry, SessionEntry, StopReason } from "./entries.ts";

/** One session's entries, whole results and files, to read. */
export interface LogView {
  /** Gives each entry in turn, from this `seq` on, and holds none. At damage it throws a `DamagedLogError`. */
  entries(from?: number): AsyncIterable<Entry>;
  entry(seq: number): Promise<Entry | undefined>;
  getResult(call: string): Promise<string | undefined>;
  /** Gives nothing for a file that is missing or damaged. */
  getFile(name: string): Promise<Buffer | undefined>;
  close(): Promise<void>;
}

export interface Log extends LogView {
  /**
   * Adds entries if the log holds exactly `expectedSeq` of them, and otherwise throws a `StaleWriterError`.
   * With `durable`, they and all before them survive a power cut once the promise resolves.
   */
  append(expectedSeq: number, entries: Entry[], options?: { durable?: boolean }): Promise<void>;
  /** Gives an empty log these entries, durably: all of them or none. It is closed next. */
  fill(entries: AsyncIterable<Entry>): Promise<void>;
  putResult(call: string, text: string): Promise<void>;
  /** `name` is the bytes' SHA-256 and an extension. They survive a power cut once the promise resolves. */
  putFile(name: string, bytes: Uint8Array): Promise<void>;
}

/** Where sessions are kept. */
export interface Store {
  /** For the one process that drives a session. A missing one is empty, and is made by its first append. */
  own(id: string): Promise<Log>;
  /** Whether a live process drives it now. */
  isOwned(id: string): Promise<boolean>;
  /** Opens a session to read it, while another process may be writing. */
  view(id: string): Promise<LogView>;
  /** Those whose ids start with `prefix`, newest first, subagents' sessions included. */
  list(prefix?: string): Promise<SessionSummary[]>;
  /** What each of these sessions has itself spent, from the time `since` on. One that has spent nothing may be absent. */
  charges(ids: string[], since: number): Promise<Map<string, Charge[]>>;
  remove(id: string): Promise<void>;
  close(): Promise<void>;
}

export interface SessionSummary extends Omit<SessionEntry, "type" | "version"> {
  createdAt: number;
  updatedAt: number;
  /** Absent while it runs, or after a crash. */
  stop?: StopReason;
}

/** A request that a session cannot take. Its message says only why: each driver adds its own advice, by the `code`. */
export class SessionError extends UsageError {
  readonly code: "in_use" | "no_session" | "no_task" | "not_waiting" | "no_call" | "no_form" | "bad_form" | "closed";
  /** For `bad_form`: the schema that the answer must fit. */
  form?: JsonObject;

  constructor(code: SessionError["code"], message: string) {
    super(message);
    this.code = code;
  }
}

/** A log cannot be read to its end. It can never be carried on, but what comes before the damage can still be looked at. */
export class DamagedLogError extends UsageError {
  override name = "DamagedLogError";
}

/** The log cannot be written. A run never goes on without it. */
export class LogError extends Error {
  override name = "LogError";
}

/** Another process has taken the session over. */
export class StaleWriterError extends LogError {
  override name = "StaleWriterError";
}
