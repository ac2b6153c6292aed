import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Document, isCollection, parse, visit } from "yaml";
import * as z from "zod/mini";
import { withExactNumbers } from "../../../config/read/exact-numbers.ts";
import { keyOf } from "../../../config/read/source.ts";
import { fieldsOf } from "../../base/data.ts";
import { attempt, messageOf, UsageError } from "../../base/errors.ts";
import { copyJson, stringifyJson } from "../../base/json.ts";
import { replaceFile } from "../../base/replace-file.ts";
import { readTextFile } from "../../base/text-file.ts";
import { MEGABYTE } from "../../base/units.ts";
import { RECORDING_VERSION, type Recording, recordingSchema } from "./recording.ts";

const SUFFIX = ".recording.yaml";
const MAX_BYTES = 64 * MEGABYTE;
const YAML_OPTIONS = { logLevel: "error", customTags: withExactNumbers } as const;
const ON_ONE_LINE = ["usage", "after", "inputSchema", "unused", "cut"];

export function isRecording(path: string): boolean {
  return path.endsWith(SUFFIX);
}

export function recordingFor(caseFile: string): string {
  return caseFile.replace(/\.(ya?ml|json)$/, "") + SUFFIX;
}

/** `fault` says why a file that is there gave no recordings. One from a newer maitre is a `UsageError`. */
export function readRecordings(file: string): { recordings: Recording[]; fault?: string } {
  if (!existsSync(file)) return { recordings: [] };
  const damaged = (why: string) => ({ recordings: [], fault: `${file} is damaged: ${why}` });
  let data: unknown;
  try {
    data = parse(readTextFile(file, MAX_BYTES).text.replaceAll("\r\n", "\n"), YAML_OPTIONS);
  } catch (error) {
    return damaged(messageOf(error).replace(/:?\n.*/s, "."));
  }
  const { version } = fieldsOf(data);
  if (typeof version === "number" && version > RECORDING_VERSION) {
    throw new UsageError(
      `${file} has version ${version}, and this maitre reads up to ${RECORDING_VERSION}. ` +
        "Upgrade maitre, or delete the file and record again.",
    );
  }
  const read = z
    .object({ version: z.literal([1, RECORDING_VERSION]), cases: z.array(recordingSchema) })
    .safeParse(data);
  if (read.success) return { recordings: read.data.cases };
  return damaged(`${read.error.issues[0]?.path.join(".") || "its content"} is not as maitre writes it.`);
}

export function writeRecordings(file: string, cases: Recording[]): void {
  const data: unknown = copyJson({ version: RECORDING_VERSION, cases });
  const document = new Document(data, YAML_OPTIONS);
  document.commentBefore = " Written by `maitre test --record`, and replayed by `maitre test`. Commit it.";
  visit(document, {
    Pair(_, pair) {
      if (isCollection(pair.value) && ON_ONE_LINE.includes(keyOf(pair) ?? "")) pair.value.flow = true;
    },
  });
  const readable = document.toString({ lineWidth: 0, blockQuote: "literal" });
  // A few odd texts do not survive as blocks, and a replay needs every byte.
  const text = survives(readable, data) ? readable : stringifyJson(data, null, 2);
  if (Buffer.byteLength(text) > MAX_BYTES) {
    throw new UsageError(`${file} would be over ${MAX_BYTES / MEGABYTE} MB, so it is unchanged. Split its cases up.`);
  }
  replaceFile(file, text);
}

function survives(text: string, data: unknown): boolean {
  return attempt(() => isDeepStrictEqual(parse(Buffer.from(text).toString(), YAML_OPTIONS), data)) ?? false;
}
