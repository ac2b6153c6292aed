import { isStored, type Part, type StoredFile, textPart } from "../core/content.ts";
import { hasFiles, partsIn } from "../core/file-limits.ts";
import { describeLostFile, loadFile, noteLoss } from "../core/files.ts";
import type { Run } from "./run.ts";

/** Every request sends a file again. Its bytes are let go when it leaves the conversation. */
const loaded = new WeakMap<StoredFile, Part[]>();

/** Reads the files that the conversation holds, and gives what the model is sent for each. */
export async function loadFiles({ journal, warnOnce }: Run): Promise<WeakMap<StoredFile, Part[]>> {
  for (const file of journal.state.history.filter(hasFiles).flatMap(partsIn).filter(isStored)) {
    if (loaded.has(file)) continue;
    const parts = file.scaled ? [textPart(file.scaled.note)] : [];
    for (const piece of file.scaled?.pieces ?? [file]) {
      const part = await loadFile(piece, journal.log);
      if (!part) warnOnce(`${describeLostFile(piece)} The model is told so.`);
      parts.push(part ?? noteLoss(piece));
    }
    loaded.set(file, parts);
  }
  return loaded;
}
