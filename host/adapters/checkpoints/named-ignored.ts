import { readFileSync } from "node:fs";
import { attempt } from "../../base/errors.ts";
import { MEGABYTE } from "../../base/units.ts";
import { saveBlob } from "./blobs.ts";
import { cacheIn } from "./caches.ts";
import { type Change, isOlder } from "./diff.ts";
import type { Entries, Entry } from "./entry.ts";
import { type CheckpointRepo, locate, nameOf, statsOf } from "./paths.ts";

const MAX_FILES = 20;

/**
 * Holds the ignored text files that a call names, such as `.env`, in memory: they reach the disk only if it changes them.
 * The function that it gives puts their contents into the call's changes.
 */
export function holdNamedIgnored(repo: CheckpointRepo, entries: Entries, names: Set<string>) {
  const held = new Map<string, Buffer>();
  for (const [path, { unstored }] of entries) {
    if (!unstored || held.size >= MAX_FILES || !names.has(nameOf(path)) || cacheIn(path)) continue;
    const content = nameOf(path) === ".git" ? undefined : smallText(repo, path);
    if (content) held.set(path, content);
  }
  const stored = ({ unstored: _, ...entry }: Entry, content: Buffer) => ({ ...entry, blob: saveBlob(repo, content) });

  return (changes: Change[]): Change[] =>
    changes.map((change) => {
      const { path, before, after } = change;
      const old = held.get(path);
      if (!old || !before) return change;
      const now = after && smallText(repo, path);
      const isMoved = changes.some((other) => other.path !== path && other.after?.id === before.id);
      const isMovedHere = after && after.id !== before.id && isOlder(after, change.from);
      if (isMoved || isMovedHere || (after && !now)) return change;
      return { ...change, before: stored(before, old), after: after && now && stored(after, now) };
    });
}

/** A database is no text, and would be spoilt if it went back without its journal. */
function smallText(repo: CheckpointRepo, path: string): Buffer | undefined {
  const stats = statsOf(repo, path);
  const content =
    stats?.isFile() && stats.size <= MEGABYTE ? attempt(() => readFileSync(locate(repo, path))) : undefined;
  return content?.includes(0) ? undefined : content;
}
