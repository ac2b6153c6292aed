import { messageOf, UsageError } from "../../../../base/errors.ts";
import { SessionError } from "../../../../core/log.ts";
import { firstTimes } from "../../../../core/once.ts";
import { hasLateAnswer } from "../../../../runtime/late-answer.ts";
import type { Feed } from "../events/feed.ts";
import { isUnfinished } from "../events/transcript.ts";
import { isInUse } from "./in-use.ts";
import type { ServiceParts } from "./parts.ts";
import { isTaken, type Starter } from "./starter.ts";

/** Takes up the service's runs that were cut short, and that no other process holds. */
export type CarryOn = (among?: string[]) => Promise<void>;

export function createCarryOn(parts: ServiceParts, starter: Starter): CarryOn {
  const { host, feeds, sessions, peers, closing, warn } = parts;
  const { withSession, orderFor, isOursToRun, start } = starter;
  const isNew = firstTimes();

  async function resume(feed: Feed): Promise<void> {
    const isDue = (isUnfinished(feed) || hasLateAnswer(feed.state)) && isOursToRun(feed);
    if (!isDue || feeds.running(feed.id)) return;
    // Its prompt is not in the log yet, so a run here would go on without it.
    if (!peers.workers && feed.request?.isQueued) {
      throw new UsageError("It waits for a worker. Start the service with --temporal, or cancel the session.");
    }
    await start(feed, orderFor(feed, {}), isTaken(feed));
  }

  return async (among) => {
    for (const id of among ?? (await sessions.findUnfinished())) {
      await withSession(id, false, resume).catch((error: unknown) => {
        const isOthers = isInUse(error) || (error instanceof SessionError && error.code === "no_session");
        const message = host.mask(`Session ${id} was not carried on. ${messageOf(error)}`);
        if (!isOthers && !closing.aborted && isNew(message)) warn(message);
      });
    }
  };
}
