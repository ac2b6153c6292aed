import * as z from "zod/mini";
import type { JsonObject } from "../../../base/json.ts";
import { STOP_REASONS } from "../../../core/entries.ts";
import type { Event, RunResult } from "../../../core/events.ts";
import { MODES } from "../../../core/mode.ts";
import type { Preview } from "../../preview/call.ts";
import { MAX_PAGE } from "./limits.ts";

/** What crosses the wire. These schemas check requests, and make the OpenAPI description. */

const object = z.record(z.string(), z.unknown());
const text = z.string().check(z.minLength(1));
const positive = z.number().check(z.positive());
const cost = z.nullable(z.number());

export const runRequest = z.strictObject({
  prompt: z.string(),
  session: z.optional(text),
  readOnly: z.optional(z.boolean()),
  mode: z.optional(z.enum(MODES)),
  onAsk: z.optional(z.enum(["wait", "deny", "fail"])),
  maxTurns: z.optional(z.int().check(z.positive())),
  maxCost: z.optional(positive),
  maxTime: z.optional(positive.check(z.describe("In milliseconds."))),
  outputSchema: z.optional(object),
  metadata: z.optional(object),
});

export const answerRequest = z.strictObject({
  accept: z.boolean(),
  reason: z.optional(z.string().check(z.describe("For a refusal: what the model is told."))),
  calls: z.optional(z.array(text).check(z.minLength(1), z.describe("Default: all that wait."))),
  askedAt: z.optional(z.int().check(z.describe("The newest askedAt that was seen. No later question is answered."))),
  content: z.optional(object.check(z.describe("The values of a server's form."))),
  scope: z.optional(z.enum(["once", "session"])),
});

const status = z.enum(["running", ...STOP_REASONS]);

export const listQuery = z.strictObject({
  status: z.optional(status),
  pending: z.optional(z.literal("true").check(z.describe("Only sessions with an open question, running or not."))),
  user: z.optional(text),
  limit: z.optional(z.coerce.number().check(z.multipleOf(1), z.minimum(1), z.maximum(MAX_PAGE))),
  cursor: z.optional(z.string().check(z.regex(/^$|^\d+_.+$/, "Expected the `next` of an earlier page."))),
});

const call = { call: z.string(), tool: z.string(), arguments: object };
const question = z.looseObject({ kind: z.enum(["approval", "form", "url"]) });
const waiting = { ...call, question, askedAt: z.int(), inClient: z.optional(z.literal(true)) };
const preview = z.looseObject({ kind: z.enum(["command", "diff", "arguments"]), text: z.string() });

export const runResult = z.strictObject({
  type: z.literal("result"),
  session: z.string(),
  stop: z.enum(STOP_REASONS),
  text: z.string(),
  turns: z.int(),
  usage: z.strictObject({ input: z.int(), output: z.int(), cacheRead: z.int(), cacheWrite: z.int() }),
  cost,
  durationMs: z.number(),
  denied: z.array(z.looseObject({ ...call, reason: z.string() })),
  pending: z.array(z.strictObject(waiting)),
  servers: z.record(z.string(), z.string()),
  output: z.optional(z.unknown()),
  error: z.optional(z.string()),
} satisfies Record<keyof RunResult, unknown>);

export const accepted = z.strictObject({ session: z.string() });

export const summary = z.strictObject({
  id: z.string(),
  title: z.string(),
  user: z.optional(z.string()),
  createdAt: z.int(),
  updatedAt: z.int(),
  direct: z.optional(z.literal(true)),
  status,
  turns: z.int(),
  cost,
  pending: z.array(
    z.strictObject({
      ...waiting,
      preview: z.optional(preview),
      outdated: z.optional(z.boolean()),
      onHold: z.optional(z.literal(true)),
    }),
  ),
});

export const sessionList = z.strictObject({ sessions: z.array(summary), next: z.optional(z.string()) });

export const sessionDetail = z.extend(summary, {
  metadata: z.optional(object),
  events: z.array(z.looseObject({ type: z.string() })),
  lastEventId: z.string(),
  result: z.optional(runResult),
});

export const me = z.strictObject({ user: z.string() });
export const health = z.strictObject({ status: z.literal("ok") });
export const failure = z.strictObject({ error: z.strictObject({ code: z.string(), message: z.string() }) });

export type RunRequest = z.output<typeof runRequest>;
export type AnswerRequest = z.output<typeof answerRequest>;
export type ListQuery = z.output<typeof listQuery>;

/** An approval has a `preview`. A server's own question has none. Its change will not go in if it is `outdated`. */
export type Pending = RunResult["pending"][number] & {
  askedAt: number;
  /** It is a form in the MCP client that began the run, and can be answered only there. */
  inClient?: true;
  /** The run is busy with another call of the same reply, and takes no answer to this one until that has ended. */
  onHold?: true;
  preview?: Preview;
  outdated?: boolean;
};
export type Summary = Omit<z.output<typeof summary>, "pending"> & { pending: Pending[] };
export type SessionList = { sessions: Summary[]; next?: string };
export type SessionDetail = Summary & {
  metadata?: JsonObject;
  events: ServiceEvent[];
  /** Follow from here to get what comes after `events`. */
  lastEventId: string;
  result?: RunResult;
};

/** A run's events, and those that make a whole conversation of them. */
export type ServiceEvent =
  | Event
  /** A read that began while its reply was streaming. From the log, it is told before that reply's text. */
  | (Extract<Event, { type: "call" }> & { early: true })
  | { type: "prompt"; text: string; user?: string; at: number }
  | {
      type: "answer";
      call: string;
      accept: boolean;
      reason?: string;
      content?: JsonObject;
      user?: string;
      /** The user's client declined, and no person is known to have. */
      by?: "client";
      at: number;
    }
  | { type: "cancel"; user: string; at: number }
  /** The reply that was streaming is lost. Drop the text and thinking since the last `usage`. */
  | { type: "discard" }
  /** The run failed in a way that it could not log, as on a full disk. */
  | { type: "error"; message: string };
