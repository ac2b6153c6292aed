import type { Database } from "./database.ts";

/** A hand-over is stored as an interruption. */
const ORPHANS = `
  SELECT id, length, owner FROM maitre_sessions held
  WHERE length > 0 AND (stop IS NULL OR stop = 'interrupted')
    AND (owner IS NULL OR NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = held.client))`;

const ENDS_WITH_ANSWER = `AND EXISTS (
  SELECT FROM maitre_entries
  WHERE session = id AND seq = length - 1 AND split_part(substr(entry, 1, 80), '"', 8) = 'answer')`;

/**
 * Gives the function that finds the sessions which nobody holds, and whose runs may not be over. It names each once,
 * until that has changed. An owner that has lost its connection is given until the next look to come back.
 */
export function createOrphanFinder({ query }: Database, which: "all" | "answered"): () => Promise<string[]> {
  let looks = new Map<string, number>();
  return async () => {
    const earlier = looks;
    // After a failure, every one is named again.
    looks = new Map();
    const text = which === "all" ? ORPHANS : `${ORPHANS} ${ENDS_WITH_ANSWER}`;
    const { rows, repeated } = await query<{ id: string; length: number; owner: string | null }>(text);
    return rows.flatMap(({ id, length, owner }) => {
      const key = `${id} ${length} ${owner}`;
      const times = (repeated ? 0 : (earlier.get(key) ?? 0)) + 1;
      looks.set(key, times);
      return times === (owner ? 2 : 1) ? id : [];
    });
  };
}
