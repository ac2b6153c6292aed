import { maskShapes } from "../../base/credential-shapes.ts";
import type { Mask } from "../../base/secrets.ts";
import { type Part, textOf, textPart } from "../../core/content.ts";
import { findLinks } from "../../core/links.ts";
import { cleanResult } from "../../gate/finish.ts";
import { countLines, splitResult } from "../../gate/trim-result.ts";
import type { RecordedCall } from "./recording.ts";

const WITHHELD = "(The model did not see this result.)";

interface Sight {
  /** The most of the result that the model was shown. Absent if it was shown none. */
  tokens?: number;
  mask: Mask;
  /** All that the run's calls were given. */
  written: string;
}

/**
 * A call with only what the model saw of its result. Of the rest it keeps the size, and the URLs that the run went on
 * to use, since the flow rule asks where each came from.
 */
export function withoutUnseen(call: RecordedCall, { tokens, mask, written }: Sight): RecordedCall {
  const { content: given, thrown, ...rest } = call;
  if (thrown !== undefined) return tokens ? { ...rest, thrown: maskShapes(thrown) } : { ...rest, isError: true };
  if (!given) return call;
  const { content } = cleanResult({ content: given, isError: call.isError }, mask, false);
  const shown = tokens === undefined ? undefined : splitResult(content, tokens);
  if (shown && shown.middle === undefined) return { ...rest, content: shown.content };
  const used = findLinks(textOf(content)).filter((link) => written.includes(link));
  const links = used.length > 0 ? used : undefined;
  if (shown?.middle === undefined) return { ...rest, links };
  const { middle } = shown;
  const cut = { characters: middle.length, bytes: Buffer.byteLength(middle), lines: countLines(middle) };
  return { ...rest, content: shown.content, cut, links };
}

/** A result of the recorded size, with blanks for what is not in the recording, so that today's limit cuts it. */
export function restoreResult({ content, cut, links = [] }: RecordedCall): Part[] {
  const urls = links.map((link) => ` https://${link} `).join("");
  if (!content) return [textPart(WITHHELD + urls)];
  if (!cut) return content;
  const wide = cut.bytes - cut.characters;
  const marks = "…".repeat(Math.floor(wide / 2)) + "·".repeat(wide % 2) + urls + "\n".repeat(cut.lines - 1);
  const middle = marks.padEnd(cut.characters);
  return [textPart(textOf(content.slice(0, 1)) + middle + textOf(content.slice(1, 2))), ...content.slice(2)];
}
