import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, UsageError } from "../../base/errors.ts";
import { type Charge, chargesOf, forCharging, unknownCharge } from "../../core/charges.ts";
import type { Entry } from "../../core/entries.ts";
import { fileLog } from "./file-log.ts";

/** A log shorter than this is read about as quickly as a note of it. */
const NOTED_BYTES = 8192;

/** A session's charges. They are noted beside its log, which is read again only once it has changed. */
export async function fileCharges(folder: string, since: number): Promise<Charge[]> {
  const stat = statSync(join(folder, "log.jsonl"), { throwIfNoEntry: false });
  if (!stat) return [];
  const [note, stamp] = [join(folder, "charges.json"), `1 ${stat.size} ${stat.mtimeMs}`];

  async function read(from: number): Promise<Charge[]> {
    const paid: Entry[] = [];
    try {
      for await (const entry of fileLog(folder).entries()) paid.push(...forCharging(entry));
      return chargesOf(paid, { since: from });
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return [...chargesOf(paid, { since: from }), unknownCharge(Math.round(stat?.mtimeMs ?? 0))];
    }
  }

  async function readAndNote(): Promise<Charge[]> {
    const noted = attempt(() => JSON.parse(readFileSync(note, "utf8")));
    if (noted?.stamp === stamp) return noted.charges;
    const charges = await read(0);
    attempt(() => writeFileSync(note, JSON.stringify({ stamp, charges }), { mode: 0o600 }));
    return charges;
  }

  const whole = stat.size < NOTED_BYTES ? undefined : await readAndNote();
  const isCut = whole?.some(({ from, to }) => from < since && since <= to);
  return (whole && !isCut ? whole : await read(since)).filter(({ to }) => to >= since);
}
