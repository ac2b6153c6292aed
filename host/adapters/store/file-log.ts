import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { attempt, codeOf, messageOf } from "../../base/errors.ts";
import { stringifyJson } from "../../base/json.ts";
import type { Entry } from "../../core/entries.ts";
import { type Log, LogError, SessionError, StaleWriterError } from "../../core/log.ts";
import { type Extent, logReader } from "./file-reader.ts";
import { isFileName, matchesName } from "./format.ts";

const fdatasync = promisify(fs.fdatasync);
const WRITE_LENGTH = 100_000;

export function readIfThere(file: string): Buffer | undefined {
  try {
    return fs.readFileSync(file);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** `log.jsonl`, `results/` and `files/` in a session's folder. Writes are synchronous, since one takes less than a thread hop. */
export function fileLog(folder: string): Log {
  const file = join(folder, "log.jsonl");
  const files = join(folder, "files");
  const reader = logReader(file);
  let known: Extent | undefined;
  let fd: number | undefined;
  let nameIsDurable = false;

  // A call's id comes from a model, so it is not used as a file name.
  const resultFile = (call: string) => join(folder, "results", `${createHash("sha1").update(call).digest("hex")}.txt`);

  async function append(expectedSeq: number, entries: Entry[], durable: boolean): Promise<void> {
    known ??= await reader.extent();
    fd ??= fs.openSync(file, "a", 0o600);
    if (expectedSeq !== known.count || fs.fstatSync(fd).size !== known.size) {
      throw new StaleWriterError(`Another process has added to ${file}, so this one has stopped.`);
    }
    if (known.end < known.size) fs.ftruncateSync(fd, known.end);
    const lines = entries.map((entry) => `${stringifyJson(entry)}\n`).join("");
    const bytes = Buffer.from(known.unterminated ? `\n${lines}` : lines);
    fs.appendFileSync(fd, bytes);
    const end = known.end + bytes.length;
    known = { count: known.count + entries.length, end, size: end, unterminated: false };
    if (!durable) return;
    await Promise.all([fdatasync(fd), ...(nameIsDurable ? [] : [folder, dirname(folder)].map(syncFolder))]);
    nameIsDurable = true;
  }

  return {
    async *entries(from) {
      const extent = yield* reader.entries(from);
      known ??= extent;
    },
    entry: reader.entry,
    fill: (entries) => writing(file, () => writeDurably(file, linesOf(entries))),
    putFile: (name, bytes) =>
      writing(join(files, name), async () => {
        if (readIfThere(join(files, name))?.equals(bytes)) return;
        await fs.promises.mkdir(files, { recursive: true, mode: 0o700 });
        await writeDurably(join(files, name), bytes);
      }),
    async getFile(name) {
      const bytes = isFileName(name) ? attempt(() => fs.readFileSync(join(files, name))) : undefined;
      return bytes && matchesName(bytes, name) ? bytes : undefined;
    },
    append: (expectedSeq, entries, options) =>
      writing(file, () => append(expectedSeq, entries, options?.durable ?? false)),
    putResult: (call, text) =>
      writing(resultFile(call), async () => {
        await fs.promises.mkdir(join(folder, "results"), { recursive: true, mode: 0o700 });
        await fs.promises.writeFile(resultFile(call), text, { mode: 0o600 });
      }),
    getResult: async (call) => readIfThere(resultFile(call))?.toString(),
    async close() {
      if (fd !== undefined) fs.closeSync(fd);
      fd = undefined;
    },
  };
}

/** Several lines at a time, since each write is a thread hop. */
async function* linesOf(entries: AsyncIterable<Entry>): AsyncGenerator<string> {
  let lines = "";
  for await (const entry of entries) {
    lines += `${stringifyJson(entry)}\n`;
    if (lines.length < WRITE_LENGTH) continue;
    yield lines;
    lines = "";
  }
  yield lines;
}

/** The file has its name only once it is whole. Its folder may be new too. */
async function writeDurably(file: string, content: Uint8Array | AsyncIterable<string>): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  const handle = await fs.promises.open(draft, "w", 0o600);
  try {
    await fs.promises
      .writeFile(handle, content)
      .then(() => handle.datasync())
      .finally(() => handle.close());
    await fs.promises.rename(draft, file);
  } finally {
    await fs.promises.rm(draft, { force: true });
  }
  await Promise.all([dirname(file), dirname(dirname(file))].map(syncFolder));
}

/** A new file's name survives a power cut only once its folder is synced. Windows cannot open a folder. */
async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await fs.promises.open(folder, "r");
  await handle.sync().finally(() => handle.close());
}

export async function writing<Value>(path: string, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    if (!codeOf(error) || error instanceof SessionError) throw error;
    throw new LogError(
      `Cannot write ${path}: ${messageOf(error)}. The run stopped, so that nothing happens unlogged. ` +
        "Free some space, or set another `state` folder.",
    );
  }
}
