import { type $ZodIssue, type $ZodRawIssue, type $ZodType, type output, safeParse } from "zod/v4/core";
import { fieldsOf, type Path } from "../../host/base/data.ts";
import { didYouMean } from "../../host/base/did-you-mean.ts";
import type { Problems } from "./problems.ts";

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
};

/** Names the kind of a value and never the value, which might be a secret. */
function kindOf(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  return KINDS[Array.isArray(value) ? "array" : typeof value] ?? typeof value;
}

export const HOW_TO_HIDE =
  "To hide files, give the bundled filesystem server `args: [., --hide, secrets]`, and the shell or a command server `sandbox: { hide: [secrets] }`.";

/** Advice for a key by which other programs keep files from an agent, at the top of a config or in a server. */
function howToHide(key: string, valid: string[]): string {
  const isConfig = valid.includes("servers") || valid.includes("builtin");
  return isConfig && /^(hide|hidden|ignore|exclude)d?([-_]?(files|paths))?$/i.test(key) ? ` ${HOW_TO_HIDE}` : "";
}

export function unknownKey(key: string, valid: string[]): string {
  const hint = howToHide(key, valid) || didYouMean(key, valid) || ` The keys here are ${valid.join(", ")}.`;
  return `Unknown key ${JSON.stringify(key.slice(0, 64))}.${hint}`;
}

/** The message for an issue for which the schema has no message of its own. Unknown keys get a line each. */
function describeIssue(issue: $ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type": {
      const wanted = KINDS[issue.expected] ?? issue.expected;
      if (issue.input === undefined) return `This key is missing. Set it to ${wanted}.`;
      return `Expected ${wanted}, but found ${kindOf(issue.input)}.`;
    }
    case "invalid_value": {
      const values = issue.values.map(String);
      return `Expected ${values.join(" | ")}.${didYouMean(String(issue.input), values)}`;
    }
    case "unrecognized_keys": {
      const valid = Object.keys(fieldsOf(fieldsOf(issue.inst?._zod.def).shape));
      // Finding a near key is costly, and only the first errors are shown.
      return issue.keys.map((key, index) => (index < 100 ? unknownKey(key, valid) : "Unknown key.")).join("\n");
    }
    case "too_small":
      if (issue.origin !== "number" && issue.minimum === 1) return "This must not be empty.";
      return `Expected ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
    case "too_big":
      return `Expected ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}.`;
    case "invalid_union": {
      const kinds = issue.errors.flat().flatMap((each) => (each.code === "invalid_type" ? KINDS[each.expected] : []));
      if (kinds.length === 0) return undefined;
      return `Expected ${[...new Set(kinds)].filter(Boolean).join(" or ")}, but found ${kindOf(issue.input)}.`;
    }
    default:
      return undefined;
  }
}

/** Whether a branch of a union is for another kind of value altogether. */
function isOtherKind(issue: $ZodIssue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === "invalid_union") return issue.errors.every((branch) => branch.some(isOtherKind));
  return issue.code === "invalid_type" || (issue.code === "invalid_value" && typeof issue.values[0] === "boolean");
}

function report(issue: $ZodIssue, base: Path, problems: Problems): void {
  const path = [...base, ...(issue.path as Path)];
  if (issue.code === "unrecognized_keys") {
    const lines = issue.message.split("\n");
    for (const [index, key] of issue.keys.entries()) problems.error([...path, key], lines[index] ?? issue.message);
    return;
  }
  const branches = issue.code === "invalid_union" ? issue.errors.filter((branch) => !branch.some(isOtherKind)) : [];
  const [closest] = branches.sort((a, b) => a.length - b.length);
  if (closest) for (const inner of closest) report(inner, path, problems);
  else problems.error(path, issue.message);
}

/** The value as the schema reads it, or `undefined` once all that is wrong with it has been reported. */
export function validate<Schema extends $ZodType>(
  schema: Schema,
  value: unknown,
  path: Path,
  problems: Problems,
): output<Schema> | undefined {
  const result = safeParse(schema, value, { error: describeIssue, jitless: true });
  for (const issue of result.error?.issues ?? []) report(issue, path, problems);
  return result.data;
}
