import { createHash } from "node:crypto";
import { stringifyJson } from "../../../base/json.ts";
import type { Entry } from "../../../core/entries.ts";
import type { Log, LogView } from "../../../core/log.ts";
import { damage, matchesName, parseEntry } from "../format.ts";
import type { Database } from "./database.ts";
import { release, takenOver } from "./owner.ts";

const RELEASE_RETRY_MS = 5000;

/** The session's row admits the entries, or none. A server that does not wait for its disk is made to. */
const APPEND = `
  WITH admitted AS (
    UPDATE maitre_sessions
    SET length = length + cardinality($4::text[]), updated_at = $5, stop = CASE WHEN $6 THEN $7 ELSE stop END
    WHERE id = $1 AND owner = $2 AND length = $3
    RETURNING CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END
  ), added AS (
    INSERT INTO maitre_entries (session, seq, entry)
    SELECT $1, $3 + place - 1, entry FROM admitted, unnest($4::text[]) WITH ORDINALITY AS given (entry, place)
  )
  SELECT * FROM admitted`;

const PAGE_BYTES = 4_000_000;
const PAGE_ENTRIES = 2000;

/** The entries from one on, up to the first that passes a page's size. */
const READ_PAGE = `
  SELECT entry, more FROM (
    SELECT seq, entry, sum(octet_length(entry)) OVER in_order - octet_length(entry) AS before,
      lead(seq) OVER in_order IS NOT NULL AS more
    FROM maitre_entries WHERE session = $1 AND seq >= $2 WINDOW in_order AS (ORDER BY seq)
    ORDER BY seq LIMIT ${PAGE_ENTRIES}
  ) AS page WHERE before < ${PAGE_BYTES} ORDER BY seq`;

/** Until it has a length, a session is not listed, and its release takes these entries with it. */
const STAGE = `
  INSERT INTO maitre_entries (session, seq, entry)
  SELECT id, $3 + place - 1, entry FROM maitre_sessions, unnest($4::text[]) WITH ORDINALITY AS given (entry, place)
  WHERE id = $1 AND owner = $2 AND length = 0 ON CONFLICT DO NOTHING`;

const PUBLISH = `
  UPDATE maitre_sessions SET length = $3, updated_at = $4, stop = $5
  WHERE id = $1 AND owner = $2 AND length IN (0, $3) RETURNING id`;

const PUT_RESULT = `
  INSERT INTO maitre_results (session, call_hash, result)
  SELECT id, $3, $4 FROM maitre_sessions WHERE id = $1 AND owner = $2 FOR SHARE
  ON CONFLICT (session, call_hash) DO UPDATE SET result = excluded.result
  RETURNING session`;

/** A call's id comes from a model, so it may be no text that an index can hold. */
const hashOf = (call: string) => createHash("sha1").update(call).digest();

/** A file is kept as a result in base64, under a key that is longer than any call's. */
const keyOfFile = (name: string) => createHash("sha256").update(name).digest();

export function viewLog(database: Database, id: string): LogView {
  function entryOf({ entry: text }: { entry: string }, seq: number): Entry {
    const where = `Entry ${seq} of session ${id} in ${database.name}`;
    const entry = parseEntry(text, seq, where);
    if (!entry) throw damage(where, "it is not JSON");
    return entry;
  }

  async function get(key: Buffer): Promise<string | undefined> {
    const query = "SELECT result FROM maitre_results WHERE session = $1 AND call_hash = $2";
    const [row] = (await database.query<{ result: string }>(query, [id, key])).rows;
    return row && JSON.parse(row.result);
  }

  return {
    async *entries(from = 0) {
      for (let seq = from; ; ) {
        const { rows } = await database.query<{ entry: string; more: boolean }>(READ_PAGE, [id, seq]);
        for (const row of rows) yield entryOf(row, seq++);
        if (!rows.at(-1)?.more) return;
      }
    },
    async entry(seq) {
      const query = "SELECT entry FROM maitre_entries WHERE session = $1 AND seq = $2";
      const [row] = (await database.query<{ entry: string }>(query, [id, seq])).rows;
      return row && entryOf(row, seq);
    },
    getResult: (call) => get(hashOf(call)),
    async getFile(name) {
      const bytes = Buffer.from((await get(keyOfFile(name))) ?? "", "base64");
      return matchesName(bytes, name) ? bytes : undefined;
    },
    close: async () => {},
  };
}

/** The log of a session that was claimed with `token`. Every append is durable. */
export function ownedLog(database: Database, id: string, token: string): Log {
  /** A claim that cannot be given back now is tried again, since a service outlives an outage. */
  async function close(): Promise<void> {
    await release(database, id, token).catch(() => {
      if (!database.isClosed()) setTimeout(close, RELEASE_RETRY_MS).unref();
    });
  }

  async function hasLength(length: number): Promise<boolean> {
    const query = "SELECT FROM maitre_sessions WHERE id = $1 AND owner = $2 AND length = $3";
    return (await database.query(query, [id, token, length])).rows.length > 0;
  }

  async function append(expectedSeq: number, entries: Entry[]): Promise<void> {
    const last = entries.at(-1);
    if (!last) return;
    const texts = entries.map((entry) => stringifyJson(entry));
    // An undo's note or a compaction may follow the stop, and begins no run.
    const latest = entries.findLast(({ type }) => type !== "input" && type !== "compaction");
    const stop = latest?.type === "stop" ? latest.reason : undefined;
    const { rows, repeated } = await database.query(APPEND, [id, token, expectedSeq, texts, last.at, !!latest, stop]);
    // A first try may have been committed, and only its answer lost.
    const stored = rows.length > 0 || (repeated && (await hasLength(expectedSeq + entries.length)));
    if (!stored) throw takenOver(id);
  }

  async function fill(entries: AsyncIterable<Entry>): Promise<void> {
    let page: string[] = [];
    let [count, bytes, at] = [0, 0, 0];
    let stop: string | undefined;
    const stage = () => database.query(STAGE, [id, token, count - page.length, page]);
    for await (const entry of entries) {
      const text = stringifyJson(entry);
      page.push(text);
      [count, bytes, at] = [count + 1, bytes + text.length, entry.at];
      if (entry.type !== "input" && entry.type !== "compaction")
        stop = entry.type === "stop" ? entry.reason : undefined;
      if (bytes < PAGE_BYTES) continue;
      await stage();
      [page, bytes] = [[], 0];
    }
    await stage();
    if ((await database.query(PUBLISH, [id, token, count, at, stop])).rows.length === 0) throw takenOver(id);
  }

  async function put(key: Buffer, text: string): Promise<void> {
    const { rows } = await database.query(PUT_RESULT, [id, token, key, stringifyJson(text)]);
    if (rows.length === 0) throw takenOver(id);
  }

  return {
    ...viewLog(database, id),
    append,
    fill,
    putResult: (call, text) => put(hashOf(call), text),
    putFile: (name, bytes) => put(keyOfFile(name), Buffer.from(bytes).toString("base64")),
    close,
  };
}
