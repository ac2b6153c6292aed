import type { Database } from "../../../../adapters/store/postgres/database.ts";
import { signalsIn } from "../../../../adapters/store/postgres/signals.ts";
import { tasksIn } from "../../../../adapters/store/postgres/tasks.ts";
import { UsageError } from "../../../../base/errors.ts";
import type { Flags } from "../../../../core/entries.ts";
import type { Host } from "../../../../runtime/api.ts";
import type { SessionOptions } from "../../../../runtime/create-run.ts";
import type { ServiceTicket } from "../../../batch/temporal/workflow.ts";
import { createFeed } from "../events/feed.ts";
import { isUnfinished } from "../events/transcript.ts";
import { DEFAULT_LIMITS } from "../limits.ts";
import { holdQuestion } from "../runs/hold-question.ts";
import { narrowFlags } from "../runs/narrow-flags.ts";
import { createRunSharing } from "./share-runs.ts";

/** What a service leaves in the database for a worker, besides the log. */
export interface ServiceRequest {
  after: number;
  /** The service's own. */
  flags: Flags;
  prompt?: string;
}

/** Gives the function with which a worker does a run of a service. That says whether the run has ended. */
export function createServiceWork(database: Database, closing: AbortSignal, onError: (error: unknown) => void) {
  const tasks = tasksIn<ServiceRequest>(database);
  const share = createRunSharing(signalsIn(database), closing, onError);

  return async (host: Host, { session, after }: ServiceTicket, signal: AbortSignal): Promise<boolean> => {
    const feed = createFeed(session, host, 0);
    await feed.refresh();
    if (!feed.state.session) {
      throw new UsageError(
        "The session is not in the worker's database. Give the service and its workers the same `state`.",
      );
    }
    const request = (await tasks.read(session))?.request;
    if (request?.after !== after || feed.settled !== after || !isUnfinished(feed)) return true;

    const { isQueued = false, entry } = feed.request ?? {};
    // What the caller has asked for must not widen this worker's config either.
    const flags = narrowFlags(host.config, request.flags, feed.state.run.flags);
    const options: SessionOptions = {
      ...flags,
      session,
      signal,
      idempotent: !isQueued,
      expectedSeq: feed.state.seq,
      caller: { user: entry?.caller?.user, ...(isQueued && { queued: true }) },
      ask: flags.onAsk === "wait" || flags.onAsk === "allow" ? holdQuestion(feed, DEFAULT_LIMITS.keepMs) : undefined,
      asksAnyone: true,
      onEvent: (event, state) => shared.hear(event, state),
    };
    const run = host.sessions.start(isQueued ? request.prompt : undefined, options);
    const shared = share(session, { cancel: (user) => void run.cancel({ user }), held: () => feed.held });
    await run.result.finally(shared.end);
    await feed.refresh();
    if (feed.settled === after) return false;
    await tasks.remove(session, request);
    return true;
  };
}
