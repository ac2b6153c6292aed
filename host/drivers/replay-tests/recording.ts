import * as z from "zod/mini";
import { isObject, type JsonObject } from "../../base/json.ts";
import { MEGABYTE } from "../../base/units.ts";
import { LABELS } from "../../core/flow.ts";
import type { Failure, Reply } from "../../core/model.ts";
import type { HookOutcome } from "../../core/policy.ts";
import type { Question } from "../../core/question.ts";
import type { ServerStatus } from "../../core/server.ts";
import type { Halt } from "../../core/tool.ts";

/** The format's version. A change that an older maitre would misread raises it. */
export const RECORDING_VERSION = 2;

const text = z.string();
const number = z.number();
/** A replay makes a text of this size, so it is no more than a server may send. */
const size = z.int().check(z.gte(0), z.lte(256 * MEGABYTE));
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
  /** Empty for one of the host's own tools. */
  server: text,
  tool: text,
  arguments: map(),
  /** What the model saw of the result, if any. */
  content: z.optional(z.array(part)),
  /** The size of the text between the first two parts, which it did not see. */
  cut: z.optional(
    z
      .object({ characters: size, bytes: size, lines: size })
      .check(z.refine((cut) => cut.lines > 0 && cut.bytes >= cut.characters)),
  ),
  /** The URLs that later calls used, of those in what it did not see. */
  links: z.optional(z.array(text)),
  /** The calls that a script made. */
  made: z.optional(z.array(z.object({ name: text, arguments: map(), outcome: text }))),
  spend: z.optional(z.object(spend)),
  isError: z.optional(flag),
  /** Only version 1 has it, whose scripts are run again. */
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

const tool = z.object({
  name: text,
  description: z.optional(text),
  readOnly: flag,
  openWorld: z.optional(flag),
  inputSchema: z.optional(map()),
  /** In place of the description and the schema, for a tool that no call named. */
  unused: z.optional(z.object({ bytes: size, arguments: z.array(text) })),
});

const listing = z.object({
  /** How far the run had got when these became the server's tools. */
  after: z.optional(z.object({ requests: number, calls: number })),
  instructions: z.optional(text),
  tools: z.array(tool),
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
  servers: z.record(text, server),
});

/** One run of one case. */
export type Recording = z.output<typeof recordingSchema>;
export type Conversation = z.output<typeof conversation>;
export type RecordedTurn = z.output<typeof turn>;
export type Sent = z.output<typeof sent>;
export type RecordedCall = z.output<typeof call>;
export type RecordedTool = z.output<typeof tool>;
export type RecordedServer = z.output<typeof server>;
/** A recording in the making. */
export type RecordingDraft = Omit<Recording, "name" | "files" | "fileChecks">;
