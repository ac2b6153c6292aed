import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { baselineOf, type Places, readPacked } from "./baseline.ts";
import { saveBlob } from "./blobs.ts";
import type { CallTargets } from "./call-targets.ts";
import { type Change, changesBetween } from "./diff.ts";
import { type Entries, type Entry, entryOf } from "./entry.ts";
import type { GitState } from "./git-state.ts";
import { appendLedger, type Checkpoint } from "./ledger.ts";
import { holdNamedIgnored } from "./named-ignored.ts";
import { type CheckpointRepo, nameOf } from "./paths.ts";
import { listEntries, probeEntries, readContents, unstoredIds } from "./scan.ts";
import { unsureTest } from "./unsure.ts";

const CRASHED = "it changed after maitre was killed during a call, or in that call";
const UNENDED = "during or after a call that is still running or was cut off";
const CONFIG_EDITED = "it is your config, and the call during which it changed does not name it";

/** A call that is under way. It is on disk meanwhile, with links to the baseline, so that a crash loses nothing. */
interface Pending extends CallTargets, GitState {
  id: string;
  label: string;
  from: number;
  /** What was at `paths`. */
  found?: [string, Entry][];
  /** The config's files, which a user often edits while a command runs. An undo must not drop a new rule. */
  configFiles?: string[];
}

/** Notes how things are before a call. The function that it gives records what the call has changed. */
export async function beginRecord(
  repo: CheckpointRepo,
  session: string,
  call: Omit<Pending, "from">,
): Promise<() => Promise<void>> {
  const stem = `${repo.folder}/pending-${session}-${randomUUID()}`;
  const baseline = call.paths ? undefined : baselineOf(repo);
  const from = Date.now();
  const probe = (paths: Iterable<string>, known: Entries) =>
    readContents(repo, probeEntries(repo, paths, unstoredIds(known.values())), known);
  const before = await (baseline?.refresh(repo) ?? probe(call.paths ?? [], new Map()));
  const pending: Pending = { ...call, from, found: baseline ? undefined : [...before] };
  try {
    if (!fs.existsSync(repo.folder)) fs.mkdirSync(repo.folder, { recursive: true, mode: 0o700 });
    if (baseline) for (const part of ["pack", "index"]) fs.linkSync(`${baseline.folder}/${part}`, `${stem}.${part}`);
    fs.writeFileSync(`${stem}.json`, JSON.stringify(pending), { mode: 0o600 });
  } catch (error) {
    removePending(stem);
    throw error;
  }

  const names = new Set(call.names);
  const withIgnored = baseline && holdNamedIgnored(repo, before, names);
  const began = Date.now();

  return async () => {
    const ended = Date.now();
    try {
      const after = await (baseline?.refresh(repo) ?? probe(call.paths ?? [], before)).catch((error: unknown) => {
        if (!baseline) throw error;
        pending.gaps.push(`the files that one call created, since ${messageOf(error)}`);
        return probe(before.keys(), before);
      });
      const seen = changesBetween(before, after, from);
      const changes = withIgnored?.(seen) ?? seen;
      if (baseline) {
        const isUnsure = unsureTest(changes, names, began, ended);
        for (const change of changes.filter(isUnsure)) change.unsure = true;
      }
      const checkpoint = checkpointOf(repo, stem, pending, changes, baseline?.places);
      if (checkpoint) appendLedger(repo, checkpoint);
    } finally {
      removePending(stem);
    }
  };
}

/** Records the calls that a crash cut off. Nobody saw them end, so whatever has changed since is in doubt. */
export async function settlePending(repo: CheckpointRepo, session = ""): Promise<void> {
  for (const stem of pendingStems(repo, session)) {
    const checkpoint = await readPending(repo, stem, CRASHED);
    if (checkpoint) appendLedger(repo, checkpoint);
    removePending(stem);
  }
}

/** What has changed since the start of each call that has no recorded end. It may still be running, so it stays pending. */
export async function peekPending(repo: CheckpointRepo): Promise<Pick<Checkpoint, "changes" | "gaps">> {
  const found: Pick<Checkpoint, "changes" | "gaps">[] = [];
  for (const stem of pendingStems(repo)) {
    const checkpoint = await readPending(repo, stem, UNENDED).catch((error: unknown) => {
      // If the call has just ended, the ledger has its changes.
      if (!fs.existsSync(`${stem}.json`)) return undefined;
      return { changes: [], gaps: [`what an unfinished call changed, since ${messageOf(error)}`] };
    });
    if (checkpoint) found.push(checkpoint);
  }
  return { changes: found.flatMap(({ changes }) => changes), gaps: found.flatMap(({ gaps }) => gaps) };
}

function pendingStems({ folder }: CheckpointRepo, session = ""): string[] {
  return (fs.existsSync(folder) ? fs.readdirSync(folder) : [])
    .filter((name) => name.startsWith(`pending-${session}`) && name.endsWith(".json"))
    .map((name) => join(folder, name.slice(0, -".json".length)));
}

async function readPending(repo: CheckpointRepo, stem: string, doubt: string): Promise<Checkpoint | undefined> {
  const text = fs.readFileSync(`${stem}.json`, "utf8");
  // An empty one was cut off before its call began.
  if (!text) return undefined;
  const pending: Pending = JSON.parse(text);
  const [found, places] = pending.found ? [pending.found] : JSON.parse(fs.readFileSync(`${stem}.index`, "utf8"));
  const before: Entries = new Map(found);
  const probe = (paths: Iterable<string>) => probeEntries(repo, paths, unstoredIds(before.values()));
  const now = pending.paths
    ? probe(pending.paths)
    : await listEntries(repo, before, repo.folder).catch(() => probe(before.keys()));
  const changes = changesBetween(before, await readContents(repo, now, before), pending.from);
  const doubted = changes.map((change) => ({ ...change, doubt }));
  return checkpointOf(repo, stem, pending, doubted, new Map(places));
}

/** A call's line for the ledger, if it needs one. The contents that the line refers to are stored. */
function checkpointOf(
  repo: CheckpointRepo,
  stem: string,
  pending: Pending,
  seen: Change[],
  places?: Places,
): Checkpoint | undefined {
  const { id, label, branch, tips, gaps } = pending;
  // With `maitre run > out.txt`, that file changes during a call but not by it.
  const streams = seen.length > 0 ? [1, 2].map((descriptor) => entryOf(fs.fstatSync(descriptor)).id) : [];
  const found = seen.filter(({ after }) => !after || !streams.includes(after.id));
  // A git command may change no file, and an undo should still say what it leaves.
  const usedGit = branch !== undefined && pending.names.includes("git");
  if (found.length === 0 && gaps.length === 0 && !usedGit) return undefined;
  for (const entry of found.flatMap(({ before, after }) => [before, after])) {
    const place = entry?.blob && places?.get(entry.blob);
    if (place) saveBlob(repo, readPacked(`${stem}.pack`, place));
  }
  const names = new Set(pending.names);
  const changes = found.map((change) => {
    const named = names.has(nameOf(change.path));
    const isConfigEdit = !named && change.before && change.after && pending.configFiles?.includes(change.path);
    return { ...change, named, doubt: change.doubt ?? (isConfigEdit ? CONFIG_EDITED : undefined) };
  });
  return { id, direction: "undo", label, branch, tips, changes, gaps };
}

function removePending(stem: string): void {
  for (const part of ["json", "index", "pack"]) {
    if (fs.existsSync(`${stem}.${part}`)) fs.unlinkSync(`${stem}.${part}`);
  }
}
