import { parseJsonOrThrow, stringifyJson } from "../../../base/json.ts";
import type { RunResult } from "../../../core/events.ts";
import type { Database } from "./database.ts";

/** The requests and results of a batch or a service, on their way to a worker and back. Each is known by its session. */
export interface Tasks<Request> {
  /** Leaves a request that has no result yet. */
  post(session: string, request: Request): Promise<void>;
  read(session: string): Promise<{ request: Request; result?: RunResult } | undefined>;
  /** Does nothing if a later attempt has taken the session since. */
  answer(session: string, result: RunResult, attempt: number): Promise<void>;
  /** With `only`, a later request stays. */
  remove(session: string, only?: Request): Promise<void>;
}

const POST = `
  INSERT INTO maitre_tasks (session, request) VALUES ($1, $2)
  ON CONFLICT (session) DO UPDATE SET request = $2, result = NULL`;

const ANSWER = `
  UPDATE maitre_tasks SET result = $2
  WHERE session = $1 AND NOT EXISTS (SELECT FROM maitre_sessions WHERE id = $1 AND attempt > $3)`;

export function tasksIn<Request>({ query }: Database): Tasks<Request> {
  return {
    post: async (session, request) => void (await query(POST, [session, stringifyJson(request)])),
    async read(session) {
      const { rows } = await query<{ request: string; result: string | null }>(
        "SELECT request, result FROM maitre_tasks WHERE session = $1",
        [session],
      );
      const [row] = rows;
      return (
        row && {
          request: parseJsonOrThrow(row.request) as Request,
          result: row.result ? (parseJsonOrThrow(row.result) as RunResult) : undefined,
        }
      );
    },
    answer: async (session, result, attempt) => void (await query(ANSWER, [session, stringifyJson(result), attempt])),
    async remove(session, only) {
      const text = "DELETE FROM maitre_tasks WHERE session = $1 AND request = coalesce($2, request)";
      await query(text, [session, only && stringifyJson(only)]);
    },
  };
}
