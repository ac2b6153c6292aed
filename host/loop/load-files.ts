import { isStored, type Part, type StoredFile, textPart } from "../core/content.ts";
import { hasFiles, partsIn } from "../core/file-limits.ts";
import { describeLostFile, loadFile, noteLoss } from "../core/files.ts";
import type { Run } from "./run.ts";

type Loaded = WeakMap<StoredFile, Part[]>;

/** Every request sends a file again, so each session keeps those of its last request, and no others. */
const lastLoaded = new WeakMap<Run["journal"], Loaded>();

/** Reads the files that the conversation holds, and gives what the model is sent for each. */
export async function loadFiles(run: Run): Promise<Loaded> {
  const { journal } = run;
  const loaded: Loaded = new WeakMap();
  for (const file of journal.state.history.filter(hasFiles).flatMap(partsIn).filter(isStored))
    loaded.set(file, lastLoaded.get(journal)?.get(file) ?? (await loadParts(file, run)));
  lastLoaded.set(journal, loaded);
  return loaded;
}

async function loadParts(file: StoredFile, { journal, warnOnce }: Run): Promise<Part[]> {
  const parts = file.scaled ? [textPart(file.scaled.note)] : [];
  for (const piece of file.scaled?.pieces ?? [file]) {
    const part = await loadFile(piece, journal.log);
    if (!part) warnOnce(`${describeLostFile(piece)} The model is told so.`);
    parts.push(part ?? noteLoss(piece));
  }
  return parts;
}
