import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt, UsageError } from "../../base/errors.ts";
import type { Change } from "./diff.ts";
import type { GitState } from "./git-state.ts";
import type { CheckpointRepo } from "./paths.ts";
import { joinShortfalls, type Shortfall } from "./shortfall.ts";
import { readSnapshots, type Snapshot } from "./version-1.ts";

const VERSION = 2;

export type Direction = "undo" | "redo";

/** What one message changed, or what one undo did, and where git stood before. */
export interface Checkpoint extends GitState {
  id: string;
  direction: Direction;
  /** The start of the user's message. */
  label: string;
  changes: Change[];
  /** What is known to be missing from `changes`. */
  gaps: string[];
  /** It has been undone. `changes` holds only what could not be, which the user has been told. */
  told?: boolean;
  /** With `told`: only some paths were undone, and the user has heard nothing of the `changes` that are left. */
  partly?: boolean;
  /** For what an undo or a redo did: the id of the checkpoint that first held this work. */
  origin?: string;
  /** A redo has given these changes back to the checkpoint that they were taken from, which keeps its place. */
  rejoins?: boolean;
  /** A redo could not give these changes back to the rest of their message, which a later one lies over. */
  apart?: boolean;
  /** What an earlier undo of this work had no record to restore from. The undo that follows a redo tells of it again. */
  beyond?: Shortfall;
  /** The keys of earlier lines' changes that the session did not make after all. */
  withdrawn?: string[];
  /** In place of `changes`, from version 1. */
  snapshot?: Snapshot;
}

/** A line adds to the checkpoint of its id. One that is `told` replaces it. */
export type Line = Checkpoint & { workspace: string };

export const keyOf = ({ from, path }: Change) => `${from} ${path}`;

export function checkpointFolder(stateFolder: string, owner: string): string {
  return join(stateFolder, "checkpoints", owner);
}

export function removeCheckpoints(stateFolder: string, owner: string): void {
  rmSync(checkpointFolder(stateFolder, owner), { recursive: true, force: true });
}

/** Gives a fork its original's checkpoints. */
export function copyCheckpoints(stateFolder: string, owner: string, copy: string): void {
  const [from, to] = [checkpointFolder(stateFolder, owner), checkpointFolder(stateFolder, copy)];
  if (!existsSync(from)) return;
  mkdirSync(to, { recursive: true, mode: 0o700 });
  cpSync(from, to, { recursive: true, filter: (path) => !basename(path).startsWith("pending-") });
}

export const ledgerFile = (folder: string) => join(folder, "changes.jsonl");

export function appendLedger({ folder, workspace }: CheckpointRepo, checkpoint: Checkpoint): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // The line break comes first, so that a line that a crash or a full disk cut short spoils no other.
  appendFileSync(ledgerFile(folder), `\n${JSON.stringify({ version: VERSION, workspace, ...checkpoint })}`, {
    mode: 0o600,
  });
}

/** `offset` is a size that the file once had. */
export function readLines(folder: string, offset = 0): Line[] {
  const file = ledgerFile(folder);
  const text = existsSync(file) ? readFileSync(file).toString("utf8", offset) : "";
  const lines = text.split("\n").flatMap((line) => attempt(() => [JSON.parse(line)]) ?? []);
  if (!lines.every((line) => line?.version === VERSION && Array.isArray(line.changes)))
    throw new UsageError(`${file} is damaged, or is from a newer maitre`);
  const withdrawn = new Set(lines.flatMap((line) => line.withdrawn ?? []));
  if (withdrawn.size === 0) return lines;
  return lines.map((line: Line) => ({ ...line, changes: line.changes.filter((one) => !withdrawn.has(keyOf(one))) }));
}

/** One session's checkpoints, oldest first. */
export function readLedger(folder: string): Record<Direction, Checkpoint[]> {
  const checkpoints = new Map<string, Checkpoint>(
    readSnapshots(folder).map((old) => [old.id, { ...old, changes: [], gaps: [] }]),
  );
  for (const line of readLines(folder)) {
    const earlier = checkpoints.get(line.id);
    if (line.partly) checkpoints.set(line.id, { ...line, told: false, partly: false });
    else if (line.told && line.changes.length === 0) checkpoints.delete(line.id);
    else if (line.told || !earlier) checkpoints.set(line.id, line);
    else {
      for (const change of line.changes) earlier.changes.push(change);
      if (!line.rejoins) checkpoints.delete(line.id);
      const gaps = [...new Set([...earlier.gaps, ...line.gaps])];
      checkpoints.set(line.id, { ...earlier, gaps, beyond: joinShortfalls(earlier.beyond, line.beyond), told: false });
    }
  }
  const all = [...checkpoints.values()];
  const toward = (wanted: Direction) => all.filter(({ direction }) => direction === wanted);
  return { undo: toward("undo"), redo: toward("redo") };
}
