import { randomBytes, randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { SessionError, StaleWriterError } from "../../../core/log.ts";
import type { Database } from "./database.ts";

/** A name for this process's connections. PostgreSQL keeps 63 bytes of it. */
export function clientName(kind: "process" | "worker"): string {
  return `maitre ${kind} ${process.pid} on ${hostname().slice(0, 26)} (${randomBytes(4).toString("hex")})`;
}

/** A session is free when its owner has let go, or has no connection left. A worker's yields to a later attempt. */
const CLAIM = `
  INSERT INTO maitre_sessions AS held (id, owner, client, attempt) VALUES ($1, $2, $3, $4)
  ON CONFLICT (id) DO UPDATE SET owner = $2, client = $3, attempt = coalesce($4, held.attempt)
  WHERE coalesce($4 >= held.attempt, true) AND (
    held.owner IS NULL OR held.owner = $2
    OR NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = held.client)
    OR ($4 IS NOT NULL AND held.client LIKE 'maitre worker %'))
  RETURNING id`;

const FENCE_SUBAGENTS = `
  UPDATE maitre_sessions SET owner = NULL, attempt = $2 WHERE id > $1 || '.' AND id < $1 || '.~' AND attempt < $2`;

/**
 * Makes the caller the one that drives a session, and gives the token that each of its writes must show.
 * So an owner that was wrongly thought dead does no harm: its token is void.
 */
export async function claim(database: Database, id: string, attempt?: number): Promise<string> {
  const token = randomUUID();
  const { rows } = await database.query(CLAIM, [id, token, database.client, attempt]);
  if (rows.length === 0) throw await refusal(database, id, attempt);
  if (attempt !== undefined) await database.query(FENCE_SUBAGENTS, [id, attempt]);
  return token;
}

export async function isOwned(database: Database, id: string): Promise<boolean> {
  const { rows } = await database.query(
    `SELECT FROM maitre_sessions held WHERE id = $1 AND owner IS NOT NULL
     AND EXISTS (SELECT FROM pg_stat_activity WHERE application_name = held.client)`,
    [id],
  );
  return rows.length > 0;
}

export async function release(database: Database, id: string, token: string): Promise<void> {
  await database.query(
    `WITH unused AS (DELETE FROM maitre_sessions WHERE id = $1 AND owner = $2 AND length = 0)
     UPDATE maitre_sessions SET owner = NULL WHERE id = $1 AND owner = $2 AND length > 0`,
    [id, token],
  );
}

export function takenOver(id: string): StaleWriterError {
  return new StaleWriterError(`Another process has taken over session ${id}, so this one has stopped.`);
}

async function refusal(database: Database, id: string, attempt?: number): Promise<Error> {
  const { rows } = await database.query<{ client: string; overtaken: boolean | null }>(
    "SELECT client, attempt > $2 AS overtaken FROM maitre_sessions WHERE id = $1",
    [id, attempt],
  );
  if (rows[0]?.overtaken) return takenOver(id);
  const owner = rows[0]?.client ?? "another process";
  return new SessionError("in_use", `Session ${id} is in use by ${owner}. Wait for it to end, or stop it.`);
}
