import { statSync } from "node:fs";
import { fromByteString } from "../../base/byte-string.ts";
import { attempt } from "../../base/errors.ts";
import { isIgnoredCache } from "./caches.ts";
import type { Change } from "./diff.ts";
import { checkpointFolder, ledgerFile, readLines } from "./ledger.ts";

/** A folder counts only if it stands for its contents, as an ignored one does. */
export function isListed({ before, after }: Change): boolean {
  return [before, after].some((entry) => entry && (entry.kind !== "folder" || entry.unstored));
}

export function changedNames(changes: Change[]): string[] {
  return [
    ...new Set(changes.filter((one) => isListed(one) && !isIgnoredCache(one)).map(({ path }) => fromByteString(path))),
  ].sort();
}

/** The function that it gives names the files that a session has changed since this call. */
export function watchChanges(stateFolder: string, session: string): () => string[] {
  const folder = checkpointFolder(stateFolder, session);
  const offset = attempt(() => statSync(ledgerFile(folder)).size);
  return () => changedNames(attempt(() => readLines(folder, offset))?.flatMap(({ changes }) => changes) ?? []);
}
