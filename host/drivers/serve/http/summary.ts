import { waitingCall } from "../../../core/to-events.ts";
import type { HeldQuestion } from "./events/feed.ts";
import { isUnfinished, loggedPending, type Transcript } from "./events/transcript.ts";
import type { Pending, Summary } from "./wire.ts";

/** As much of a feed as tells where its session stands. */
export type FeedState = Transcript & { id: string; held?: Omit<HeldQuestion, "settle"> };

/** A session's summary, with no previews yet. `isRunning` says that this process runs it. */
export function summarise(feed: FeedState, isRunning: boolean): Summary {
  const { session, at, replies, spend } = feed.state;
  const status = statusOf(feed, isRunning);
  const pending = status === "waiting" ? pendingIn(feed) : [];
  const { title = "", user, direct, at: createdAt = at } = session ?? {};
  const about = { id: feed.id, title, user, createdAt, updatedAt: at, ...(direct && { direct }) };
  return { ...about, status, turns: replies, cost: spend.cost, pending };
}

function statusOf(feed: FeedState, isRunning: boolean): Summary["status"] {
  if (feed.held) return "waiting";
  if (isUnfinished(feed)) return "running";
  const isLost = feed.request?.isTaken === false && !isRunning;
  return feed.state.run.stop?.reason ?? (isLost ? "interrupted" : "running");
}

export function pendingIn({ state, held }: FeedState): Pending[] {
  if (!held) return loggedPending(state);
  return [{ ...waitingCall(state, held.call, held.question), askedAt: held.at, inClient: held.inClient }];
}
