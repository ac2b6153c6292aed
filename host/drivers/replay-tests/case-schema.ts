import { isAbsolute, normalize } from "node:path";
import * as z from "zod/mini";
import { count, rate, text } from "../../../config/schema/parts.ts";
import { attempt } from "../../base/errors.ts";
import { ON_ASK_MODES, STOP_REASONS } from "../../core/entries.ts";

const STOPS = STOP_REASONS.filter((stop) => stop !== "interrupted");

/** A list, where one item needs no brackets. */
function some<Item extends z.ZodMiniType>(item: Item) {
  const toList = z.transform((value: unknown) => (Array.isArray(value) ? value : [value]));
  return z.optional(z.pipe(toList, z.array(item)));
}

function isPattern(source: string): boolean {
  return attempt(() => new RegExp(source)) !== undefined;
}

function isInside(name: string): boolean {
  return !isAbsolute(name) && !/^(\.\.?([\\/]|$)|~[\\/])|\0/.test(normalize(name));
}

function byFileName<Value extends z.ZodMiniType>(value: Value) {
  const advice = "Name each file by its path inside the workspace, such as notes/todo.md.";
  return z.record(z.string(), value).check(z.refine((files) => Object.keys(files).every(isInside), advice));
}

const call = z.union([
  text,
  z
    .record(z.string(), z.record(z.string(), z.unknown()))
    .check(z.refine((map) => Object.keys(map).length === 1, "A call is one tool, with its arguments under its name.")),
]);

const expectations = z.strictObject({
  calls: some(call),
  notCalls: some(call),
  denied: some(call),
  text: some(text),
  notText: some(text),
  matches: some(text.check(z.refine(isPattern, "This is not a valid JavaScript regular expression."))),
  stop: z.optional(z.enum(STOPS)),
  maxTurns: z.optional(count),
  maxCost: z.optional(rate),
  files: z.optional(byFileName(z.union([z.boolean(), z.string()]))),
});

export const caseSchema = z.strictObject({
  name: z.optional(text),
  prompt: z.string().check(z.regex(/\S/, "The prompt is empty. Say what the agent should do.")),
  files: z.optional(z.union([text, byFileName(z.string())])),
  setup: z.optional(text),
  agent: z.optional(text),
  onAsk: z.optional(z.enum(ON_ASK_MODES)),
  expect: z.optional(expectations),
});

export type Expectations = z.output<typeof expectations>;
export type ExpectedCall = z.output<typeof call>;
export type CaseFields = z.output<typeof caseSchema>;
