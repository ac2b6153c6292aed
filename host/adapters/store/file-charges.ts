import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, UsageError } from "../../base/errors.ts";
import { type Charge, chargesOf, FREE_ENTRIES, forCharging, unknownCharge } from "../../core/charges.ts";
import type { Entry } from "../../core/entries.ts";
import { readLines } from "./file-lines.ts";
import { readIfThere } from "./file-log.ts";
import { damage, parseEntry } from "./format.ts";

/** A log shorter than this is read at once, and about as quickly as a note of it is written. */
const NOTED_BYTES = 65_536;
const LINE_START = /^\{"seq":(\d+),"at":\d+,"type":"(\w+)"/;

/** A session's charges. Those of a long log are noted beside it, and it is read again only once it has changed. */
export async function fileCharges(folder: string, since: number): Promise<Charge[]> {
  const file = join(folder, "log.jsonl");
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat) return [];
  const { size, mtimeMs } = stat;

  async function read(from: number): Promise<Charge[]> {
    const paid: Entry[] = [];
    let seq = 0;
    function take(text: string, whole: boolean): void {
      if (!isFree(text, seq)) {
        const entry = parseEntry(text, seq, file);
        if (entry) paid.push(...forCharging(entry));
        else if (whole) throw damage(file, "a line is not JSON");
      }
      seq += 1;
    }
    try {
      if (size >= NOTED_BYTES) for await (const { text, whole } of readLines(file, 0)) take(text, whole);
      else {
        const lines = readIfThere(file)?.toString().split("\n") ?? [];
        for (const [index, text] of lines.entries()) take(text, index < lines.length - 1);
      }
      return chargesOf(paid, { since: from });
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return [...chargesOf(paid, { since: from }), unknownCharge(Math.round(mtimeMs))];
    }
  }

  async function readAndNote(): Promise<Charge[]> {
    const [note, stamp] = [join(folder, "charges.json"), `1 ${size} ${mtimeMs}`];
    const noted = attempt(() => JSON.parse(readFileSync(note, "utf8")));
    if (noted?.stamp === stamp) return noted.charges;
    const charges = await read(0);
    attempt(() => writeFileSync(note, JSON.stringify({ stamp, charges }), { mode: 0o600 }));
    return charges;
  }

  const whole = size < NOTED_BYTES ? undefined : await readAndNote();
  const isCut = whole?.some(({ from, to }) => from < since && since <= to);
  return (whole && !isCut ? whole : await read(since)).filter(({ to }) => to >= since);
}

/** Whether a line shows, without being parsed, that it is in its place and cost nothing. Most of a log's bytes do. */
function isFree(text: string, seq: number): boolean {
  const [, found, type] = LINE_START.exec(text) ?? [];
  if (seq === 0 || Number(found) !== seq) return false;
  return (type === "finished" || FREE_ENTRIES.some((free) => free === type)) && !text.includes('"usage"');
}
