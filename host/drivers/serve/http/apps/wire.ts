import * as z from "zod/mini";
import type { JsonObject } from "../../../../base/json.ts";
import type { Pending } from "../wire.ts";

/** What passes between the page and the service for an app. */

const object = z.record(z.string(), z.unknown());

export const appRequest = z.discriminatedUnion("method", [
  z.strictObject({
    method: z.literal("tools/call"),
    name: z.string().check(z.maxLength(1000)),
    arguments: z.optional(object),
  }),
  z.strictObject({ method: z.literal("resources/read"), uri: z.string() }),
]);

export const appAnswer = z.discriminatedUnion("accept", [
  z.strictObject({
    accept: z.literal(true),
    scope: z.optional(z.enum(["once", "session"])),
    content: z.optional(object),
  }),
  z.strictObject({ accept: z.literal(false), reason: z.optional(z.string()) }),
  /** The app has given up on the call, or was closed. */
  z.strictObject({ accept: z.null() }),
]);

export type AppRequest = z.output<typeof appRequest>;

export interface AppView {
  html: string;
  /** That of maitre. */
  version: string;
  /** The frame's address, from the page's. */
  frame: string;
  /** The domains that it may reach, and those that it declared in vain. */
  granted: string[];
  refused: string[];
  input: JsonObject;
  result: JsonObject;
}

export interface AppQuestion {
  type: "question";
  id: string;
  pending: Pending;
  /** The rule that an answer for the `session` adds. */
  rule?: string;
}

export interface AppResult {
  type: "result";
  result: JsonObject;
  /** Why its server gave no result, such as a rule that denies the call. An app may not show that. */
  fault?: string;
}

/** How far a request has come. The answer to a question gives the next step. */
export type AppStep = AppQuestion | AppResult;
