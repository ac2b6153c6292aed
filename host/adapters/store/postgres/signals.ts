import { parseJsonOrThrow, stringifyJson } from "../../../base/json.ts";
import type { Database } from "./database.ts";

/**
 * What processes tell each other of a run that is under way, and no log holds. A signal belongs to one claim on its
 * session, and is void once that has ended. So none outlives its run, and losing the table loses nothing.
 */
export interface Signals {
  /** Sets the signals of this kind, for sessions that this process holds. */
  publish(kind: string, values: Map<string, unknown>): Promise<void>;
  /** For whoever holds the session. It says whether the signal was stored: the first of a kind stands. */
  send(session: string, kind: string, value: unknown): Promise<boolean>;
  /** The signals of these sessions, but for one kind. */
  read(sessions: string[], except?: string): Promise<{ session: string; kind: string; value: unknown }[]>;
  /** For each session that exists, a text that changes with its log and its signals. */
  stamps(sessions: string[]): Promise<{ id: string; stamp: string }[]>;
  /** Makes a listing show the session as changed. */
  touch(session: string): Promise<void>;
  removeVoid(): Promise<void>;
}

/** It stands beside the schema's versions: a maitre that knows nothing of it shares the database all the same. */
const CREATE = `
  SELECT pg_advisory_xact_lock(hashtext('maitre_schema'));
  CREATE UNLOGGED TABLE IF NOT EXISTS maitre_signals (
    session text COLLATE "C",
    owner uuid,
    kind text,
    value text NOT NULL,
    PRIMARY KEY (session, owner, kind)
  )`;

const PUBLISH = `
  INSERT INTO maitre_signals
  SELECT id, owner, $1, value FROM unnest($2::text[], $3::text[]) AS given (id, value) JOIN maitre_sessions USING (id)
  WHERE client = $4 AND owner IS NOT NULL
  ON CONFLICT (session, owner, kind) DO UPDATE SET value = excluded.value`;

const SEND = `
  INSERT INTO maitre_signals AS sent SELECT id, owner, $2, $3 FROM maitre_sessions WHERE id = $1 AND owner IS NOT NULL
  ON CONFLICT (session, owner, kind) DO UPDATE SET value = $3 WHERE sent.value = $3 RETURNING session`;

const IS_VALID = "signal.session = held.id AND signal.owner = held.owner";

const READ = `
  SELECT session, kind, value FROM maitre_sessions held JOIN maitre_signals signal ON ${IS_VALID}
  WHERE id = ANY($1) AND kind <> $2`;

const STAMPS = `
  SELECT id, concat(length, ' ', string_agg(signal.xmin::text, ' ' ORDER BY kind)) AS stamp
  FROM maitre_sessions held LEFT JOIN maitre_signals signal ON ${IS_VALID} WHERE id = ANY($1) GROUP BY id`;

const REMOVE_VOID = `
  DELETE FROM maitre_signals signal WHERE NOT EXISTS (SELECT FROM maitre_sessions held WHERE ${IS_VALID})`;

/** A user who may not create tables can use one that is there. */
export async function createSignalsTable({ query }: Database): Promise<void> {
  const { rows } = await query("SELECT WHERE to_regclass('maitre_signals') IS NULL");
  if (rows.length > 0) await query(CREATE);
}

export function signalsIn({ query, client }: Database): Signals {
  return {
    async publish(kind, values) {
      const texts = [...values.values()].map((value) => stringifyJson(value));
      await query(PUBLISH, [kind, [...values.keys()], texts, client]);
    },
    send: async (session, kind, value) => (await query(SEND, [session, kind, stringifyJson(value)])).rows.length > 0,
    async read(sessions, except = "") {
      const { rows } = await query<{ session: string; kind: string; value: string }>(READ, [sessions, except]);
      return rows.map((row) => ({ ...row, value: parseJsonOrThrow(row.value) }));
    },
    stamps: async (sessions) => (await query<{ id: string; stamp: string }>(STAMPS, [sessions])).rows,
    async touch(session) {
      await query("UPDATE maitre_sessions SET updated_at = updated_at + 1 WHERE id = $1", [session]);
    },
    removeVoid: async () => void (await query(REMOVE_VOID)),
  };
}
