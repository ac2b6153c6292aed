import { attempt } from "../../../base/errors.ts";
import { type Charge, chargesOf, FREE_ENTRIES, unknownCharge } from "../../../core/charges.ts";
import type { Entry } from "../../../core/entries.ts";
import { parseEntry } from "../format.ts";
import type { Database } from "./database.ts";

const SESSIONS_AT_ONCE = 200;

/** An entry's type is near its start, so those that are of no use are neither unpacked nor sent. */
const PAID_ENTRIES = `
  SELECT id, updated_at, seq, entry FROM maitre_sessions JOIN maitre_entries ON session = id
  WHERE id = ANY($1) AND session = ANY($1) AND updated_at >= $2
    AND split_part(substr(entry, 1, 80), '"', 8) <> ALL($3)
    AND (split_part(substr(entry, 1, 80), '"', 8) <> 'finished' OR strpos(entry, '"spend":') > 0)
  ORDER BY id, seq`;

interface Row {
  id: string;
  updated_at: string;
  seq: number;
  entry: string;
}

export async function postgresCharges({ query }: Database, ids: string[], since: number) {
  const charges = new Map<string, Charge[]>();
  for (let at = 0; at < ids.length; at += SESSIONS_AT_ONCE) {
    const { rows } = await query<Row>(PAID_ENTRIES, [ids.slice(at, at + SESSIONS_AT_ONCE), since, FREE_ENTRIES]);
    const logs = new Map<string, { entries: Entry[]; lost: Charge[] }>();
    for (const { id, updated_at, seq, entry: text } of rows) {
      const log = logs.get(id) ?? { entries: [], lost: [] };
      const entry = attempt(() => parseEntry(text, seq, id));
      if (entry) log.entries.push(entry);
      else log.lost = [unknownCharge(Number(updated_at))];
      logs.set(id, log);
    }
    for (const [id, { entries, lost }] of logs) charges.set(id, [...chargesOf(entries, { since }), ...lost]);
  }
  return charges;
}
