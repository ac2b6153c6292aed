import type { JsonObject } from "../../base/json.ts";
import type { Part } from "../../core/content.ts";
import type { Message } from "../../core/model.ts";
import { filesIn, leftOut, mapParts } from "./media.ts";
import { ServiceError } from "./service-error.ts";

const CODES =
  /^(media_processing_failed|invalid_(base64_)?image|invalid_file|image_(dimensions_|file_)?too_|image_parse|empty_image)/;
const WORDING = /could not (be )?process|does not appear to be a valid|^(?!.*support).*\bPDF\b/i;

/**
 * Remembers the files that the service could not read, such as a damaged image or a locked PDF. Their headers
 * do not show it, and one of them in the history would otherwise fail every later request of the session.
 */
export function refusedFiles() {
  const verdicts = new Map<string, { warning?: string }>();
  let anyRefused = false;
  const warningOf = (part: Part) => verdicts.get(keyOf(part))?.warning;

  /** If the error is about files that were sent, refuses those that it names, or else those that were new. */
  function learnFrom(error: unknown, sent: Message[], body: JsonObject): boolean {
    if (!(error instanceof ServiceError)) return false;
    const uncoded = error.labels.every((label) => label.startsWith("invalid_request"));
    const worded = error.status === 400 && uncoded && WORDING.test(error.message);
    if (!worded && !error.labels.some((label) => CODES.test(label))) return false;
    const files = filesIn(sent);
    const blocks = JSON.stringify(error.paths.filter((path) => /\d/.test(path)).map((path) => valueAt(body, path)));
    const named = files.filter((file) => file.type !== "text" && blocks.includes(`${file.data}"`));
    const refused = named.length > 0 ? named : files.filter((file) => !verdicts.has(keyOf(file)));
    if (refused.length === 0) return false;
    const names = refused.map((file) => (file.type === "document" ? file.name : "an image")).join(", ");
    const warning = `${named.length > 0 ? `Left out: ${names}.` : "The newest images and documents are left out."} ${error.message}`;
    for (const file of refused) verdicts.set(keyOf(file), { warning });
    anyRefused = true;
    return true;
  }

  return {
    learnFrom,
    warningsFor: (messages: Message[]) =>
      anyRefused ? [...new Set(filesIn(messages).flatMap((file) => warningOf(file) ?? []))] : [],
    removeFrom: (messages: Message[]) =>
      anyRefused
        ? mapParts(messages, (part) => (warningOf(part) ? leftOut(part, "the service could not read it") : part))
        : messages,
    wereRead(sent: Message[]) {
      for (const key of filesIn(sent).map(keyOf)) if (!verdicts.has(key)) verdicts.set(key, {});
    },
  };
}

/** Takes `messages.0.content.1` or `input[0].content[1]`. */
function valueAt(body: JsonObject, path: string): unknown {
  return (path.match(/\w+/g) ?? []).reduce<unknown>((value, key) => Object(value)[key], body);
}

/** Cheaper than a hash of the whole: the end of such a file holds a checksum or offsets. */
function keyOf(file: Part): string {
  return file.type === "text" ? "" : `${file.data.length} ${file.data.slice(-128)}`;
}
