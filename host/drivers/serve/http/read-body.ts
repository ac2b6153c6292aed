import type { Context } from "hono";
import type * as z from "zod/mini";
import { collectProblems } from "../../../../config/read/problems.ts";
import { validate } from "../../../../config/read/validate.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { parseJsonOrThrow } from "../../../base/json.ts";
import { isDeeperThan, MAX_NESTING } from "../../../core/content.ts";

/** The value if it fits, and otherwise a `UsageError` that lists all that is wrong. */
export function check<Schema extends z.ZodMiniType>(schema: Schema, value: unknown): z.output<Schema> {
  const problems = collectProblems();
  const checked = validate(schema, value, [], problems);
  problems.settle();
  return checked as z.output<Schema>;
}

/** It is read as JSON whatever its `Content-Type`, so that a plain `curl -d` works. */
export async function readBody<Schema extends z.ZodMiniType>(c: Context, schema: Schema): Promise<z.output<Schema>> {
  const value = parseBody(await c.req.arrayBuffer());
  if (isDeeperThan(value, MAX_NESTING))
    throw new UsageError(`The body is nested more than ${MAX_NESTING} levels deep.`);
  return check(schema, value);
}

function parseBody(bytes: ArrayBuffer): unknown {
  try {
    return parseJsonOrThrow(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw new UsageError(`Send the body as a JSON object in UTF-8: ${messageOf(error)}.`);
  }
}
