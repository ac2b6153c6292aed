import { escapeControls } from "../../../base/escape-controls.ts";
import { stringifyJson } from "../../../base/json.ts";
import { isStored, type LoggedPart } from "../../../core/content.ts";
import type { Entry } from "../../../core/entries.ts";
import { describeLostFile, loadFile, partsOf, withParts } from "../../../core/files.ts";
import type { LogView } from "../../../core/log.ts";
import { isUserMessage } from "../../../core/user-messages.ts";
import { report } from "../terminal.ts";
import { transcribe } from "./transcript.ts";

const CHUNK_CHARACTERS = 65_536;

export function showTranscript(log: LogView): Promise<void> {
  async function* lines() {
    let messages = 0;
    const asked = new Map<string, string>();
    for await (const entry of log.entries()) {
      const line = (isUserMessage(entry) ? `\n(message ${++messages})` : "") + (transcribe(entry, asked) ?? "");
      if (line) yield `${line}\n`;
    }
  }
  return printAll(lines());
}

/** One JSON array, with each image and PDF in its entry as it was given, so that the output stands alone. */
export function showEntries(log: LogView): Promise<void> {
  async function* pieces() {
    yield "[";
    for await (const entry of log.entries())
      yield (entry.seq > 0 ? "," : "") + stringifyJson(await withBytes(entry, log));
    yield "]\n";
  }
  return printAll(pieces());
}

async function withBytes(entry: Entry, log: LogView): Promise<Entry> {
  const parts: LoggedPart[] = [];
  for (const part of partsOf(entry)) {
    const loaded = isStored(part) ? await loadFile(part, log) : part;
    if (!loaded && isStored(part)) report("warning", `Entry ${entry.seq}: ${describeLostFile(part)}`);
    parts.push(loaded ?? part);
  }
  return withParts(entry, parts);
}

/** Prints no faster than stdout is read, and stops when its reader has left. */
async function printAll(texts: AsyncIterable<string>): Promise<void> {
  const { stdout } = process;
  let chunk = "";
  async function flush(): Promise<boolean> {
    const text = stdout.isTTY ? escapeControls(chunk) : chunk;
    chunk = "";
    return new Promise((resolve) => stdout.write(text, (error) => resolve(!error)));
  }
  try {
    for await (const text of texts) {
      chunk += text;
      if (chunk.length >= CHUNK_CHARACTERS && !(await flush())) return;
    }
  } finally {
    if (chunk) await flush();
  }
}
