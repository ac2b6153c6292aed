import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, messageOf, UsageError } from "./errors.ts";
import { realPath } from "./paths.ts";

const MAX_ATTEMPTS = 5;
/** The folder is read-only, the file is a mount point, or only root could give a new file its owner. */
const CANNOT_SWAP = new Set(["EACCES", "EPERM", "EROFS", "EBUSY", "EINVAL"]);
export const EMPTY_FOLDER =
  "it is an empty folder. A sandbox keeps one there until its chat or run ends. If none is running, remove it.";

type Content = string | Buffer;

export interface ReplaceOptions {
  /** What the file held when the caller read it, or `null` if there was none. Anything else there is left alone. */
  expected?: Buffer | null;
  /** A new file, and any new folder, is for its owner alone. */
  secret?: boolean;
  /** Writes into the file that is there. A sandbox's read-only mount holds on to that one, and not to a replacement. */
  inPlace?: boolean;
}

export class FileChangedError extends UsageError {
  constructor(file: string) {
    super(`${file} was changed by something else meanwhile, so it was not written. Read it again.`);
  }
}

/** Writes a file whole or not at all, through links, keeping its mode and owner. A failure leaves nothing behind. */
export function replaceFile(file: string, content: Content | Generator<Buffer>, options: ReplaceOptions = {}): void {
  const { expected, secret, inPlace } = options;
  const whole = typeof content === "string" || Buffer.isBuffer(content);
  let removeFolders = () => {};
  try {
    const target = realPath(file);
    const before = fs.statSync(target, { throwIfNoEntry: false });
    if (isEmptyFolder(target)) throw new Error(EMPTY_FOLDER);
    if (before && !before.isFile()) throw new Error("it is not a regular file.");
    // A rename would replace a read-only file too.
    if (before) fs.accessSync(target, fs.constants.W_OK);
    else removeFolders = makeFolders(dirname(target), secret ? 0o700 : 0o777);
    const check = () => {
      if (expected !== undefined && !holds(target, expected)) throw new FileChangedError(file);
    };
    const writeInto = (text: Content) => {
      check();
      overwrite(target, Buffer.from(text));
    };
    if (before && whole && inPlace) writeInto(content);
    else {
      try {
        swapIn(target, whole ? [content] : content, { before, secret, check });
      } catch (error) {
        if (!(before && whole && CANNOT_SWAP.has(codeOf(error) ?? ""))) throw error;
        writeInto(content);
      }
    }
  } catch (error) {
    removeFolders();
    if (error instanceof FileChangedError) throw error;
    throw new UsageError(`Cannot write ${file}, which is unchanged: ${messageOf(error)}`, { cause: error });
  }
}

/**
 * Reads, changes and replaces a file while no other maitre does. `change` is given `null` if there is no file, and
 * returns nothing to leave it alone. Other programs take no lock, so if one writes meanwhile, `change` is called again.
 */
export async function updateFile(
  file: string,
  change: (current: Buffer | null) => Content | undefined | Promise<Content | undefined>,
  options: Omit<ReplaceOptions, "expected"> & { signal?: AbortSignal } = {},
): Promise<void> {
  const update = async () => {
    for (let attempt = 1; ; attempt++) {
      const expected = fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file) : null;
      const content = await change(expected);
      try {
        return content === undefined ? undefined : replaceFile(file, content, { ...options, expected });
      } catch (error) {
        if (!(error instanceof FileChangedError) || attempt === MAX_ATTEMPTS) throw error;
      }
    }
  };
  await (await import("./file-lock.ts")).withLock(realPath(file), update, options.signal);
}

export function isEmptyFolder(path: string): boolean {
  return fs.statSync(path, { throwIfNoEntry: false })?.isDirectory() === true && fs.readdirSync(path).length === 0;
}

/** Makes a folder and those above it. Gives a function that removes the new ones again, if they are empty. */
export function makeFolders(folder: string, mode?: number): () => void {
  const first = fs.mkdirSync(folder, { recursive: true, mode });
  return () => {
    try {
      for (let made = folder; first && made.length >= first.length; made = dirname(made)) fs.rmdirSync(made);
    } catch {
      // Something has been put there since.
    }
  };
}

function holds(file: string, expected: Buffer | null): boolean {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats || !expected) return !stats && !expected;
  return stats.size === expected.length && fs.readFileSync(file).equals(expected);
}

/** Writes a draft beside the file, and renames it. `check` comes after the slow part, to leave the least time open. */
function swapIn(
  file: string,
  pieces: Iterable<Content>,
  { before, secret, check }: { before?: fs.Stats; secret?: boolean; check(): void },
): void {
  const draft = join(dirname(file), `.maitre-${randomUUID()}.tmp`);
  const descriptor = fs.openSync(draft, "wx", before || secret ? 0o600 : 0o666);
  try {
    try {
      const { uid, gid } = fs.fstatSync(descriptor);
      if (before && (uid !== before.uid || gid !== before.gid)) fs.fchownSync(descriptor, before.uid, before.gid);
      for (const piece of pieces) fs.writeFileSync(descriptor, piece);
      if (before) fs.fchmodSync(descriptor, before.mode & 0o7777);
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    check();
    fs.renameSync(draft, file);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

/** Takes the room that it needs first, with blank lines, so that a full disk is met before any old byte is touched. */
function overwrite(file: string, content: Buffer): void {
  const old = fs.readFileSync(file);
  const descriptor = fs.openSync(file, "r+");
  const write = (bytes: Buffer, position: number) => {
    for (let done = 0; done < bytes.length; ) done += fs.writeSync(descriptor, bytes, done, undefined, position + done);
  };
  try {
    write(Buffer.alloc(Math.max(0, content.length - old.length), "\n"), old.length);
    fs.fsyncSync(descriptor);
    write(content, 0);
    fs.ftruncateSync(descriptor, content.length);
    fs.fsyncSync(descriptor);
  } catch (error) {
    fs.ftruncateSync(descriptor, old.length);
    if (!holds(file, old)) write(old, 0);
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}
