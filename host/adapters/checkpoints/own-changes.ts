import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { toByteString } from "../../base/byte-string.ts";
import type { Change } from "./diff.ts";
import { isSame } from "./entry.ts";
import { ledgerFile, readLines } from "./ledger.ts";
import type { CheckpointRepo } from "./paths.ts";

/** Each path's changes that are this session's own, oldest first. Those of calls that overlapped are joined. */
export function ownChanges(repo: CheckpointRepo, changes: Change[]): Map<string, Change[]> {
  const others = othersChanges(
    repo,
    changes.reduce((first, { from }) => Math.min(first, from), Infinity),
  );
  const byPath = new Map<string, Change[]>();
  for (const found of changes.toSorted((a, b) => a.from - b.from)) {
    const change = attributeChange(found, others.get(`${toByteString(repo.workspace)}/${found.path}`) ?? []);
    if (!change) continue;
    const chain = byPath.get(change.path) ?? [];
    byPath.set(change.path, chain);
    const last = chain.at(-1);
    if (!last || last.to < change.from) chain.push({ ...change });
    else if (change.to >= last.to)
      Object.assign(last, {
        after: change.after,
        to: change.to,
        doubt: last.doubt ?? change.doubt,
        unsure: last.unsure ?? change.unsure,
      });
  }
  return byPath;
}

/** A change that two sessions saw during their calls belongs to the one whose call named the file. */
function attributeChange(change: Change, others: Change[]): Change | undefined {
  const rivals = others.filter(({ from, to }) => from <= change.to && to >= change.from);
  const named = rivals.filter((rival) => rival.named);
  if (rivals.length === 0 || (change.named && named.length === 0)) return change;
  const isTheirs =
    named.length > 0 && isSame(named[0]?.before, change.before) && isSame(named.at(-1)?.after, change.after);
  if (isTheirs && !change.named) return undefined;
  return { ...change, doubt: change.doubt ?? "another session was at work on it at the same time" };
}

/** By absolute path, since one workspace may lie inside another. */
function othersChanges(repo: CheckpointRepo, since: number): Map<string, Change[]> {
  const byFile = new Map<string, Change[]>();
  // A fork holds copies of its original's changes, which are no rivals.
  const own = new Set(readLines(repo.folder).flatMap(({ id, changes }) => changes.map(({ from }) => `${id} ${from}`)));
  for (const name of readdirSync(dirname(repo.folder))) {
    const folder = join(dirname(repo.folder), name);
    try {
      if (folder === repo.folder || statSync(ledgerFile(folder)).mtimeMs < since - 2000) continue;
      for (const { id, workspace, changes, told } of readLines(folder)) {
        for (const change of told ? [] : changes) {
          if (own.has(`${id} ${change.from}`)) continue;
          const file = `${toByteString(workspace)}/${change.path}`;
          if (!byFile.get(file)?.push(change)) byFile.set(file, [change]);
        }
      }
    } catch {
      // It has no ledger that can be read, and so no claim on any change.
    }
  }
  return byFile;
}
