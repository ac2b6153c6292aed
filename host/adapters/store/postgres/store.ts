import type { StopReason } from "../../../core/entries.ts";
import type { SessionSummary, Store } from "../../../core/log.ts";
import { checkSessionId } from "../format.ts";
import { summaryOf } from "../summary.ts";
import { postgresCharges } from "./charges.ts";
import { type Database, openDatabase } from "./database.ts";
import { ownedLog, viewLog } from "./log.ts";
import { claim, clientName, isOwned } from "./owner.ts";
import { prepareSchema } from "./schema.ts";

/** `~` sorts after every character of an id. */
const LIST = `
  SELECT id, updated_at, stop, entry FROM maitre_sessions LEFT JOIN maitre_entries ON session = id AND seq = 0
  WHERE id >= $1 AND id < $1 || '~' AND length > 0 ORDER BY updated_at DESC`;

const REMOVE = "WITH task AS (DELETE FROM maitre_tasks WHERE session = $1) DELETE FROM maitre_sessions WHERE id = $1";

interface Listed {
  id: string;
  updated_at: string;
  stop: StopReason | null;
  entry: string | null;
}

/**
 * Sessions in PostgreSQL. A worker gives `attempt`, a number that grows with each try at a task: a later try takes
 * the session from an earlier one whose process still lives, and an earlier one never takes it back.
 */
export async function postgresStore(
  url: string,
  attempt?: () => number | undefined,
): Promise<Store & { database: Database }> {
  const database = await openDatabase(url, clientName(attempt ? "worker" : "process"), prepareSchema);
  const take = (id: string) => claim(database, checkSessionId(id), attempt?.());
  return {
    database,
    own: async (id) => ownedLog(database, id, await take(id)),
    isOwned: (id) => isOwned(database, checkSessionId(id)),
    view: async (id) => viewLog(database, checkSessionId(id)),
    list: async (prefix = "") => (await database.query<Listed>(LIST, [prefix])).rows.map(summarise),
    charges: (ids, since) => postgresCharges(database, ids, since),
    async remove(id) {
      await take(id);
      await database.query(REMOVE, [id]);
    },
    close: database.close,
  };
}

function summarise({ id, updated_at, stop, entry }: Listed): SessionSummary {
  return summaryOf(id, entry ?? undefined, Number(updated_at), stop ?? undefined);
}
