import { waitingCall } from "../../../core/to-events.ts";
import type { HeldQuestion } from "./events/feed.ts";
import { isUnfinished, loggedPending, type Transcript } from "./events/transcript.ts";
import type { Pending, Summary } from "./wire.ts";

/** As much of a feed as tells where its session stands. */
export type FeedState = Transcript & { id: string; held?: Omit<HeldQuestion, "settle"> };

/** A session's summary, with no previews yet. It is `running` until its log says otherwise. */
export function summarise(feed: FeedState): Summary {
  const { session, at, replies, spend } = feed.state;
  const status = statusOf(feed);
  const pending = status === "waiting" ? pendingIn(feed) : [];
  const { title = "", user, direct, at: createdAt = at } = session ?? {};
  const about = { id: feed.id, title, user, createdAt, updatedAt: at, ...(direct && { direct }) };
  return { ...about, status, turns: replies, cost: spend.cost, pending };
}

function statusOf(feed: FeedState): Summary["status"] {
  if (feed.held) return "waiting";
  if (isUnfinished(feed)) return "running";
  return feed.state.run.stop?.reason ?? "running";
}

export function pendingIn({ state, held }: FeedState): Pending[] {
  if (!held) return loggedPending(state);
  return [{ ...waitingCall(state, held.call, held.question), askedAt: held.at, inClient: held.inClient }];
}
