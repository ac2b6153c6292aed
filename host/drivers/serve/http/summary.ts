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
  const pending = [...(status === "waiting" ? pendingIn(feed) : []), ...onHoldIn(feed)];
  const { title = "", user, direct, at: createdAt = at } = session ?? {};
  const about = { id: feed.id, title, user, createdAt, updatedAt: at, ...(direct && { direct }) };
  return { ...about, status, turns: replies, cost: spend.cost, pending };
}

function statusOf(feed: FeedState): Summary["status"] {
  if (feed.held) return "waiting";
  if (isUnfinished(feed)) return "running";
  return feed.state.run.stop?.reason ?? "running";
}

export function pendingIn(feed: FeedState): Pending[] {
  const { state, held } = feed;
  if (!held) return loggedPending(feed);
  return [{ ...waitingCall(state, held.call, held.question), askedAt: held.at, inClient: held.inClient }];
}

/** The questions that the run had stopped on, and will come back to once it has dealt with an answer to another. */
export function onHoldIn(feed: FeedState): Pending[] {
  const { state, held } = feed;
  if (!held && statusOf(feed) !== "running") return [];
  return loggedPending(feed)
    .filter(({ call }) => call !== held?.call && state.calls.get(call)?.waitsSince !== undefined)
    .map((pending) => ({ ...pending, onHold: true }));
}
