import * as z from "zod/mini";
import { isObject, type JsonObject } from "../../base/json.ts";
import { LABELS } from "../../core/flow.ts";
import type { Failure, Reply } from "../../core/model.ts";
import type { HookOutcome } from "../../core/policy.ts";
import type { Question } from "../../core/question.ts";
import type { ServerStatus } from "../../core/server.ts";
import type { Halt } from "../../core/tool.ts";

/** The format's version. A change that an older maitre would misread raises it. */
export const RECORDING_VERSION = 1;

const text = z.string();
const number = z.number();
const flag = z.boolean();
const texts = z.record(text, text);
/** A map that is not validated, since the host wrote it and gets it back unchanged. */
const map = <Value = JsonObject>() => z.custom<Value>(isObject);
const word = <Value>() => z.custom<Value>((value) => typeof value === "string");

/** A message of the user's side, or the result of a call to `from`, as the model is sent it. */
const sent = z.object({ from: text, isError: z.optional(flag), text, cutToTokens: z.optional(number) });

const block = z.union([
  z.object({ type: z.literal("text"), text }),
  z.object({ type: z.literal("thinking"), text }),
  z.object({ type: z.literal("call"), id: text, name: text, input: text }),
]);

const spend = {
  usage: z.object({ input: number, output: number, cacheRead: number, cacheWrite: number }),
  cost: z.nullable(number),
};

/** `streamed` counts the calls that were whole before a reply was cut: reads among them had started. */
const reply = z.object({
  blocks: z.array(block),
  stop: word<Reply["stop"]>(),
  detail: z.optional(text),
  streamed: z.optional(number),
  ...spend,
});
const failure = z.object({
  kind: word<Failure["kind"]>(),
  message: text,
  retryAfterMs: z.optional(number),
  spend: z.optional(z.object(spend)),
});

/** `sent` is what a request adds to the one before. */
const turn = z.object({ sent: z.array(sent), reply: z.optional(reply), failure: z.optional(failure) });

/** Requests that each extend the last. A subagent, a compaction, a fallback or new tools begin another. */
const conversation = z.object({
  model: text,
  system: text,
  tools: z.array(text),
  ownTools: texts,
  turns: z.array(turn),
});

const part = z.union([
  z.object({ type: z.literal("text"), text, lines: z.optional(z.object({ first: z.int(), count: z.int() })) }),
  z.object({ type: z.literal("image"), mediaType: text, data: text }),
  z.object({ type: z.literal("document"), mediaType: z.literal("application/pdf"), data: text, name: text }),
]);

const call = z.object({
  id: text,
  server: text,
  tool: text,
  arguments: map(),
  content: z.optional(z.array(part)),
  isError: z.optional(flag),
  structured: z.optional(z.unknown()),
  halt: z.optional(map<Halt>()),
  labels: z.optional(z.array(z.enum(LABELS))),
  /** What the call asked, if it returned a question and no result. */
  question: z.optional(map<Question>()),
  thrown: z.optional(text),
  /** How the workspace's layout had changed once the call was over. */
  files: z.optional(texts),
});

/** What the hook with this number said, on the `nth` time that it saw this moment. */
const hookSaid = z.object({ hook: number, event: text, about: text, nth: number, outcome: map<HookOutcome>() });

/** How `search.model` ranked the tools for a call. With no `names`, the search went by words. */
const search = z.object({
  id: text,
  query: text,
  names: z.optional(z.array(text)),
  spend: z.optional(z.object(spend)),
});

const listing = z.object({
  /** How far the run had got when these became the server's tools. */
  after: z.optional(z.object({ requests: number, calls: number })),
  instructions: z.optional(text),
  tools: z.array(
    z.object({ name: text, description: text, readOnly: flag, openWorld: z.optional(flag), inputSchema: map() }),
  ),
});

const server = z.object({
  source: text,
  status: word<ServerStatus["status"]>(),
  message: z.optional(text),
  listings: z.array(listing),
});

export const recordingSchema = z.object({
  name: text,
  /** Digests: of all the starting files together, and of each that a call names. */
  files: z.object({ all: text, named: texts }),
  /** Whether each of `expect.files` held, by its digest. A replay has no files to check them on. */
  fileChecks: z.optional(z.record(text, flag)),
  models: z.record(text, z.object({ window: number, priced: flag })),
  conversations: z.array(conversation),
  calls: z.array(call),
  hooks: z.array(hookSaid),
  searches: z.optional(z.array(search)),
  servers: z.record(text, server),
});

/** One run of one case. */
export type Recording = z.output<typeof recordingSchema>;
export type Conversation = z.output<typeof conversation>;
export type RecordedTurn = z.output<typeof turn>;
export type Sent = z.output<typeof sent>;
export type RecordedCall = z.output<typeof call>;
export type RecordedServer = z.output<typeof server>;
/** A recording in the making. */
export type RecordingDraft = Omit<Recording, "name" | "files" | "fileChecks">;
