import { childController } from "../../../../base/abort.ts";
import { createQueues } from "../../../../base/queue.ts";
import type { Caller } from "../../../../core/entries.ts";
import type { ActiveRun } from "../../../../runtime/api.ts";
import { isOwnSite } from "../../../../runtime/site.ts";
import { HttpError, stopping } from "../errors.ts";
import type { Feed } from "../events/feed.ts";
import type { Reader } from "../events/read-events.ts";
import type { RunOrder } from "../peers.ts";
import type { RunRequest } from "../wire.ts";
import { retryWhileInUse } from "./in-use.ts";
import { createLauncher, type Launcher } from "./launcher.ts";
import { narrowFlags } from "./narrow-flags.ts";
import type { ServiceParts } from "./parts.ts";

/** Hears where the events of a request begin. The feed stays up to date only if it is held from here on. */
export type OnTaken = (feed: Feed, reader: Reader) => void;

/** The steps that every kind of request takes to start a run, here or on a worker. */
export interface Starter {
  launch: Launcher["launch"];
  /** Tries again while another server holds the session for a moment. */
  retryInUse<Value>(work: () => Promise<Value>): Promise<Value>;
  /** Does one request at a time on a session. A run that has logged its stop is given the moment that it needs to end. */
  withSession<Value>(id: string, mayBeNew: boolean, work: (feed: Feed) => Promise<Value>): Promise<Value>;
  orderFor(feed: Feed, caller: Caller, request?: Partial<RunRequest>): RunOrder;
  /** A session that a command ran last belongs to that command's folder, which another of the same path is not. */
  isOursToRun(feed: Feed): boolean;
  checkRoom(): void;
  /** Starts a run, and waits until `isLogged` holds or the run has ended. */
  start(feed: Feed, order: RunOrder, isLogged: () => boolean): Promise<void>;
}

export function createStarter(parts: ServiceParts): Starter {
  const { host, feeds, sessions, peers, limits, closing } = parts;
  const { workers } = peers;
  const launcher = createLauncher(parts);
  const inTurn = createQueues();

  return {
    launch: launcher.launch,
    retryInUse: peers.share ? retryWhileInUse : (work) => work(),
    withSession(id, mayBeNew, work) {
      return inTurn(id, async () => {
        if (closing.aborted) throw stopping();
        if (feeds.running(id)?.state.run.stop) await Promise.allSettled([host.sessions.find(id)?.result]);
        return (mayBeNew ? feeds : sessions).use(id, work);
      });
    },
    orderFor({ id, state }, caller, { prompt, ...asked } = {}) {
      const flags = narrowFlags(host.config, parts.flags, state.run.flags, asked);
      const how = prompt === undefined ? { idempotent: true } : { user: caller.user, mayBeNew: true };
      return { prompt, options: { ...flags, ...how, session: id, caller, expectedSeq: state.seq } };
    },
    isOursToRun: ({ request, state }) => request !== undefined || (!workers && isOwnSite(host.config, state)),
    checkRoom() {
      if ((workers ?? launcher).count < limits.runs) return;
      throw new HttpError(
        429,
        "too_many_runs",
        `The service is at its limit of runs at once, ${limits.runs}. Try again shortly.`,
      );
    },
    async start(feed, order, isLogged) {
      if (workers) return workers.start(order, feed);
      const run = launcher.launch(order);
      await waitDuring(run, feed, isLogged);
      if (isLogged()) return;
      await run.result;
      if (closing.aborted) throw stopping();
    },
  };
}

/** Waits until something holds of the feed, or the run has ended. */
export async function waitDuring(run: ActiveRun, feed: Feed, holds: () => boolean): Promise<void> {
  const ended = childController();
  void Promise.allSettled([run.result]).then(() => ended.abort());
  while (!holds() && !ended.signal.aborted) await feed.changed(ended.signal);
}

/** Gives the test of whether a run that is about to start has been logged. */
export function isTaken(feed: Feed): () => boolean {
  const before = feed.request;
  return () => feed.request !== before && feed.request?.isTaken === true;
}
