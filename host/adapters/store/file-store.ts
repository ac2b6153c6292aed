import {
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { attempt } from "../../base/errors.ts";
import type { Charge } from "../../core/charges.ts";
import type { EntryOf } from "../../core/entries.ts";
import type { Log, SessionSummary, Store } from "../../core/log.ts";
import { fileLog, writing } from "./file-log.ts";
import { checkSessionId } from "./format.ts";
import { claim, liveClaim } from "./owner.ts";
import { parseLine, summaryOf } from "./summary.ts";

/** A listing reads this much from each end of a log, however long it is, and more only if its last lines are long. */
const PEEK_BYTES = 16_384;
const MAX_PEEK_BYTES = PEEK_BYTES * 1024;

/** Sessions as folders in `STATE/sessions`, which only their owner can read. */
export function fileStore(stateFolder: string): Store {
  const root = join(stateFolder, "sessions");
  const folderOf = (id: string) => join(root, checkSessionId(id));
  const listed = new Map<string, { stamp: string; summary?: SessionSummary }>();

  async function own(id: string): Promise<Log> {
    const folder = folderOf(id);
    const release = await writing(folder, () => {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      return claim(folder);
    });
    const log = fileLog(folder);
    const close = async () => {
      await log.close();
      release();
      if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
    };
    return { ...log, close };
  }

  /** A service lists its sessions again and again. */
  function summariseIfChanged(id: string, buffer: Buffer): SessionSummary | undefined {
    const file = join(root, id, "log.jsonl");
    const stats = attempt(() => statSync(file));
    if (!stats) return undefined;
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
    if (listed.get(id)?.stamp !== stamp) listed.set(id, { stamp, summary: summarise(id, file, buffer) });
    return listed.get(id)?.summary;
  }

  return {
    own,
    isOwned: async (id) => existsSync(folderOf(id)) && liveClaim(folderOf(id)) !== undefined,
    view: async (id) => fileLog(folderOf(id)),
    async list(prefix = "") {
      const ids = existsSync(root) ? readdirSync(root).filter((id) => id.startsWith(prefix)) : [];
      const buffer = Buffer.alloc(PEEK_BYTES);
      const summaries = ids.flatMap((id) => summariseIfChanged(id, buffer) ?? []);
      return summaries.sort((a, b) => b.updatedAt - a.updatedAt);
    },
    async charges(ids, since) {
      const { fileCharges } = await import("./file-charges.ts");
      const charges = new Map<string, Charge[]>();
      for (const id of ids) charges.set(id, await fileCharges(join(root, id), since));
      return charges;
    },
    async remove(id) {
      const log = await own(id);
      rmSync(folderOf(id), { recursive: true, force: true });
      await log.close();
    },
    close: async () => {},
  };
}

function summarise(id: string, file: string, buffer: Buffer): SessionSummary | undefined {
  if (!existsSync(file)) return undefined;
  const fd = openSync(file, "r");
  try {
    const { size, mtimeMs } = fstatSync(fd);
    const peek = (at: number, into: Buffer) =>
      into
        .toString("utf8", 0, readSync(fd, into, 0, into.length, at))
        .trimEnd()
        .split("\n");
    const start = peek(0, buffer);
    function lastLine(room: Buffer): string | undefined {
      const isCut = size > room.length;
      const lines = size > PEEK_BYTES ? peek(isCut ? size - room.length : 0, room) : start;
      // An undo's note or a compaction may follow the stop, and begins no run.
      const at = lines.findLastIndex((line) => !parseLine(line, "input") && !parseLine(line, "compaction"));
      return isCut && at <= 0 && room.length < MAX_PEEK_BYTES ? lastLine(Buffer.alloc(room.length * 4)) : lines[at];
    }
    const last = lastLine(buffer);
    const stop = parseLine<EntryOf<"stop">>(last, "stop");
    return summaryOf(id, start[0], stop?.at ?? Math.round(mtimeMs), stop?.reason);
  } finally {
    closeSync(fd);
  }
}
