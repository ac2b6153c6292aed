import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { codeOf, messageOf, UsageError } from "../../../base/errors.ts";
import { LogError } from "../../../core/log.ts";

const MAX_CONNECTIONS = 5;
const CONNECT_MS = 10_000;
const QUERY_MS = 60_000;
/** How long an outage is waited out. */
const OUTAGE_MS = 60_000;
const RETRY_MS = 250;

/** The SQL states of a server that is starting, stopping, full or not the primary yet, and of a lost race. */
const TRANSIENT = /^(08...|57P0[123]|53300|25006|40001|40P01)$/;

/**
 * Each query is a transaction of its own, so a process that is paused holds no lock.
 * It is sent again after an outage, perhaps when it had been committed, so it must be safe to repeat.
 */
export interface Database {
  /** Where it is, with no credentials. */
  readonly name: string;
  /** What the server calls this process's connections, of which one stays open. */
  readonly client: string;
  query<Row>(text: string, values?: unknown[]): Promise<{ rows: Row[]; repeated: boolean }>;
  isClosed(): boolean;
  close(): Promise<void>;
}

/** `prepare` runs first, and is not repeated: a wrong address is reported at once. */
export async function openDatabase(
  url: string,
  client: string,
  prepare: (pool: pg.Pool) => Promise<void>,
): Promise<Database> {
  const name = nameOf(url);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: client,
    min: 1,
    max: MAX_CONNECTIONS,
    connectionTimeoutMillis: CONNECT_MS,
    query_timeout: QUERY_MS,
    keepAlive: true,
    allowExitOnIdle: true,
  });
  // The pool replaces an idle connection that breaks.
  pool.on("error", () => {});
  try {
    await prepare(pool);
  } catch (error) {
    await pool.end();
    const advice = error instanceof UsageError ? "" : ". Check the server, and `state` in the config.";
    throw new UsageError(`Cannot use ${name}: ${causeOf(error)}${advice}`);
  }

  let gaveUp = false;
  async function query<Row>(text: string, values?: unknown[]) {
    for (let deadline: number | undefined; ; await sleep(RETRY_MS)) {
      try {
        const { rows } = await pool.query(text, values);
        gaveUp = false;
        return { rows: rows as Row[], repeated: deadline !== undefined };
      } catch (error) {
        deadline ??= Date.now() + OUTAGE_MS;
        gaveUp ||= Date.now() > deadline;
        if (!gaveUp && !pool.ending && isTransient(error)) continue;
        throw new LogError(
          `Cannot use ${name}: ${causeOf(error)}. What was stored is safe: carry on once it works again.`,
        );
      }
    }
  }

  let closed: Promise<void> | undefined;
  return { name, client, query, isClosed: () => pool.ending, close: () => (closed ??= pool.end()) };
}

function isTransient(error: unknown): boolean {
  return !(error instanceof pg.DatabaseError) || TRANSIENT.test(error.code ?? "");
}

/** A host with several addresses fails with no message of its own. */
function causeOf(error: unknown): string {
  return messageOf(error) || String(codeOf(error));
}

function nameOf(url: string): string {
  // Past a bare `#`, `/` or `?`, the rest of a password would be taken for the address, and shown as that.
  const [, address, rest = ""] = /^\w+:\/\/(?:[^/?#]*@)?([^?#]*)(.*)$/s.exec(url) ?? [];
  const isSound = !/^[^=]*@|#/.test(address + rest) && URL.canParse(`postgres://${address}`);
  if (isSound) return `postgres://${address}`;
  throw new UsageError(
    "`state` is not a valid URL. Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
      "with any # / ? or % in the password as %23 %2F %3F or %25.",
  );
}
