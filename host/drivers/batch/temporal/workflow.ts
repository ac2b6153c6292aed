/** Temporal bundles this file and runs it in a sandbox, so it imports nothing of maitre's but types. */
import { proxyActivities } from "@temporalio/workflow";
import type { StopReason } from "../../../core/entries.ts";

/** All that the workflow's history holds. The prompt and the result go through PostgreSQL. */
export type Ticket = (BatchTicket | ServiceTicket) & { heartbeatTimeoutMs: number };

export interface BatchTicket {
  version: 1;
  session: string;
}

/** For the run of a service that follows the session's first `after` entries. A worker that knows only batches refuses it. */
export interface ServiceTicket {
  version: 2;
  session: string;
  after: number;
}

export interface Activities {
  driveSession(ticket: Ticket): Promise<StopReason | undefined>;
}

export function maitreTask(ticket: Ticket): Promise<StopReason | undefined> {
  const { driveSession } = proxyActivities<Activities>({
    // The run's own limits end it, and a missed heartbeat tells of a dead worker.
    startToCloseTimeout: "30 days",
    heartbeatTimeout: ticket.heartbeatTimeoutMs,
    // There is a last attempt, so that a task which kills its workers does not go on to kill them all for ever.
    retry: { initialInterval: "1s", maximumInterval: "1m", maximumAttempts: 20 },
  });
  return driveSession(ticket);
}
