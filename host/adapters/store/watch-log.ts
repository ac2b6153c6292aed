import { unwatchFile, watchFile } from "node:fs";
import { join } from "node:path";

/** Hears, within a second, that a session's log in a state folder has grown. It gives the function that stops that. */
export function watchLog(stateFolder: string, id: string, listener: () => void): () => void {
  const file = join(stateFolder, "sessions", id, "log.jsonl");
  watchFile(file, { interval: 1000, persistent: false }, listener);
  return () => unwatchFile(file, listener);
}
