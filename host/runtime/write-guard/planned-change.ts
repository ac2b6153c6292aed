import { existsSync } from "node:fs";
import { join } from "node:path";
import { editedBytes, isUtf16, writtenBytes } from "../../../servers/filesystem/content.ts";
import type { Edit } from "../../../servers/filesystem/edit.ts";
import { missing } from "../../../servers/filesystem/inspect.ts";
import { decodeText } from "../../base/decode.ts";
import { messageOf } from "../../base/errors.ts";
import { type FileState, readFileState, versionOf } from "../../base/file-version.ts";
import type { JsonObject } from "../../base/json.ts";
import { pathWithin } from "../../base/paths.ts";
import { MASK } from "../../base/secrets.ts";
import type { Seen } from "../../core/tool.ts";
import { findNewFiles } from "./folder-changes.ts";
import { nextPageOf, UNPAGED } from "./paged-read.ts";
import { maskFile, unmaskEdits, unmaskText } from "./unmask.ts";

const MAX_NAMED = 10;
/** What the log holds for a file that the model had seen, and knows to be there no more. */
const GONE = "gone";
/** Begins the digest of an edit whose place in the file only its server knows, as when it matches loosely. */
const UNPLACED = "unplaced ";

/** The file that a call is about. */
export interface Target {
  /** Its real path, and the call's name for it. */
  path: string;
  name: string;
  args: JsonObject;
  /** Only of the bundled server is it certain which file it writes, and how. */
  bundled: boolean;
  secrets: string[];
}

/** What a call would do to the file as it is now. Making a plan throws if the call must not run. */
export interface Plan {
  args: JsonObject;
  /** A digest of the change, to hold a yes to. */
  change?: string;
  /** Why the server will refuse it. */
  fault?: string;
  /** The versions that the model knows once it is done. */
  files?: Record<string, string>;
}

/** Whether the model knows a file: it is as last seen or, if never seen, as when the session began. */
export function isKnown(path: string, file: FileState, { files, since = Infinity }: Seen): boolean {
  return files.has(path) ? files.get(path) === file.version : file.changedAt <= since;
}

export function planWrite(target: Target, given: string, seen: Seen): Plan {
  const { path, name, args, bundled, secrets } = target;
  const file = readFileState(path);
  const unread = file && nextPageOf(file, seen.files.get(path));
  if (unread) {
    const remedy =
      bundled && unread !== UNPAGED
        ? `Read on from ${unread} to its end, with a lower limit if a page is cut, or use edit_file.`
        : "It is too long to be shown whole. Edit only the part that must change.";
    throw new Error(`${name} has changed, and you have not seen all of it, so nothing was written. ${remedy}`);
  }
  if (file && !isKnown(path, file, seen)) throw unseen(name, seen.files.has(path), "written");
  if (Object.keys(recordGone([path], seen)).length > 0) {
    throw new Error(
      `${name} was deleted or moved since you last saw it, so nothing was written. The user may want it gone. ` +
        "If it must exist, read it again to confirm that it is missing, and then write it.",
    );
  }
  const change = file?.version ?? "new";
  if (!bundled) return { args, change, files: { [path]: versionOf(given) } };
  const content = given.includes(MASK) ? unmaskText(given, maskFile(textIn(file, name), secrets), seen.masked) : given;
  return { args: { ...args, content }, change, files: { [path]: versionOf(writtenBytes(file?.bytes, content, name)) } };
}

/** An edit names the text that it replaces, so it may go into a file that has changed elsewhere. */
export function planEdit({ path, name, args: given, bundled, secrets }: Target, asked: Edit[], seen: Seen): Plan {
  const file = readFileState(path);
  const restores = bundled && JSON.stringify(asked).includes(MASK);
  const edits = restores ? unmaskEdits(asked, textIn(file, name), secrets, seen.masked) : asked;
  const args = restores ? { ...given, ...("old_text" in given ? edits[0] : { edits }) } : given;
  const unplaced = { args, change: `${UNPLACED}${file?.version ?? "new"}` };
  if (!file?.bytes) return { ...unplaced, fault: bundled && !existsSync(path) ? missing(name).message : undefined };
  try {
    if (edits.some(({ old_text }) => old_text === "")) return unplaced;
    const after = editedBytes(file.bytes, edits, name).content;
    const files = isKnown(path, file, seen) && !args.dryRun ? { [path]: versionOf(after) } : undefined;
    return { args, change: digestEdit(file.bytes, after), files };
  } catch (error) {
    // The rules may keep the model from reading this file, and nobody has approved this call yet.
    const reason = seen.files.has(path)
      ? messageOf(error)
      : `${messageOf(error).split(/(?<=\.)\s/)[0]} Read ${name} first.`;
    return { ...unplaced, fault: bundled ? reason : undefined };
  }
}

/** Whether a yes holds for the plan. An unplaced edit may follow the model's own changes, but nobody else's. */
export function isApproved(approved: string, { change }: Plan, path: string, seen: Seen): boolean {
  if (approved === change) return true;
  const file = approved.startsWith(UNPLACED) ? readFileState(path) : undefined;
  return file !== undefined && isKnown(path, file, seen);
}

/** The first page of a changed file is enough, or a long log could never go. `mayName` keeps hidden names from the model. */
export function planDelete({ path, name, args }: Target, seen: Seen, mayName: (path: string) => boolean): Plan {
  const isNews = (at: string, now: FileState) => !isKnown(at, now, seen) && !nextPageOf(now, seen.files.get(at));
  const file = readFileState(path);
  if (file && isNews(path, file)) throw unseen(name, seen.files.has(path), "deleted");
  for (const [way] of seenWithin(path, seen)) {
    const now = way && readFileState(join(path, way));
    if (now && isNews(join(path, way), now)) throw unseen(join(name, way), true, "deleted");
  }
  const fresh = findNewFiles(path, seen);
  if (fresh.length > 0) {
    const named = fresh.slice(0, MAX_NAMED).filter((way) => mayName(join(path, way)));
    throw new Error(
      `${name} holds files that were made or changed during this session, unseen by you, so nothing was deleted. ` +
        `List the folder, and delete it again only if they should go too.${named.map((way) => `\n${join(name, way)}`).join("")}`,
    );
  }
  return { args, change: file?.version };
}

/** What the model knows of a file moves with it. */
export function planMove({ path, args }: Target, destination: string, seen: Seen): Plan {
  const file = readFileState(path);
  const known = file && isKnown(path, file, seen) ? [["", file.version] as const] : seenWithin(path, seen);
  return { args, files: Object.fromEntries(known.map(([way, version]) => [join(destination, way), version])) };
}

/** The records for those of these files that the model takes to exist, and that do not. */
export function recordGone(paths: string[], { files }: Pick<Seen, "files">): Record<string, string> {
  const gone = paths.filter((path) => (files.get(path) ?? GONE) !== GONE && !existsSync(path));
  return Object.fromEntries(gone.map((path) => [path, GONE]));
}

/** What the model knows once its change to `path` is made. Another server may write where we cannot see. */
export function recordChange(path: string, { files: planned = {} }: Plan, seen: Seen): Plan["files"] {
  const touched = [...seenWithin(path, seen).map(([way]) => join(path, way)), ...Object.keys(planned)];
  const files = { ...planned, ...recordGone(touched, { files: new Map([...seen.files, ...Object.entries(planned)]) }) };
  return Object.keys(files).length > 0 ? files : undefined;
}

function seenWithin(folder: string, { files }: Seen): [way: string, version: string][] {
  return [...files].flatMap(([path, version]) => {
    const way = pathWithin(folder, path);
    return way === undefined ? [] : [[way, version]];
  });
}

function unseen(name: string, wasRead: boolean, done: string): Error {
  const what = wasRead ? "has changed since you last saw it" : "was made or changed during this session, unseen by you";
  return new Error(`${name} ${what}, so nothing was ${done}. Read it again from its start, and keep what is new.`);
}

/** The lines that go and how much comes, which a change elsewhere in the file does not alter. */
function digestEdit(before: Buffer, after: Buffer): string {
  const linesOf = (bytes: Buffer) => bytes.toString("latin1").split("\n");
  const kept = new Set(linesOf(after));
  return versionOf([after.length - before.length, ...linesOf(before).filter((line) => !kept.has(line))].join("\n"));
}

function textIn(file: FileState | undefined, name: string): string {
  return file?.bytes && isUtf16(file.bytes) ? decodeText(file.bytes, name).text : (file?.bytes?.toString() ?? "");
}
