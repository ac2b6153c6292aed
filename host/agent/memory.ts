import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { relative, sep } from "node:path";
import { messageOf } from "../../config/errors.ts";
import { head } from "../core/clip.ts";
import { textOf, textPart } from "../core/content.ts";
import type { InputFact } from "../core/entries.ts";
import type { State } from "../core/state.ts";
import type { Rig } from "./rig.ts";

const MAX_BYTES = 64_000;
const INTRO = "Notes on this workspace from its owners. Follow them. They replace any earlier version.";
const WITHDRAWN = "The notes on this workspace that you were given earlier have been removed.";

/**
 * The project's memory files, if they differ from what the session was last given.
 * They are a message and not part of the system prompt, so a change costs neither the cache nor the thinking.
 */
export function memoryUpdate(rig: Rig, state: State): InputFact[] {
  const notes = readNotes(rig);
  const given = state.history.findLast((item) => item.type === "input" && item.source === "memory");
  const text = notes.length > 0 ? rig.mask([INTRO, ...notes].join("\n\n")) : WITHDRAWN;
  const known = given?.type === "input" ? textOf(given.parts) : WITHDRAWN;
  return text === known ? [] : [{ type: "input", source: "memory", parts: [textPart(text)] }];
}

function readNotes({ config, warnOnce }: Rig): string[] {
  const nameByText = new Map<string, string>();
  for (const file of config.context.memoryFiles.filter((path) => existsSync(path))) {
    try {
      const text = readNote(file, config.workspace);
      const kept = head(text, MAX_BYTES);
      if (kept !== text) warnOnce(`${file} is long, so the model is given only its first ${MAX_BYTES} bytes.`);
      if (kept && !nameByText.has(kept)) nameByText.set(kept, relative(config.workspace, file));
    } catch (error) {
      warnOnce(`${file} is not given to the model: ${messageOf(error)}`);
    }
  }
  return [...nameByText].map(([text, name]) => `<file name="${name}">\n${text}\n</file>`);
}

function readNote(file: string, workspace: string): string {
  const real = realpathSync(file);
  // A clone could link AGENTS.md to a file of the user's, and so have it sent to the model.
  if (isInside(workspace, file) && !isInside(realpathSync(workspace), real)) {
    throw new Error(`it links to ${real}, outside the workspace. To use that file, name it in context.memoryFiles.`);
  }
  if (!statSync(real).isFile()) throw new Error("it is not a file.");
  const bytes = readFileSync(real);
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes).trim();
}

function isInside(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== "..";
}
