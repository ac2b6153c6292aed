import { messageOf } from "../../../../base/errors.ts";
import type { Entry } from "../../../../core/entries.ts";
import type { Host } from "../../../../runtime/api.ts";
import type { Peers } from "../peers.ts";
import { createFeed, type Feed } from "./feed.ts";

/** The sessions that are in use. Any other takes no memory. */
export interface Feeds {
  /** Keeps a session's feed, and follows other processes' work on it, until `release` is called. */
  hold(id: string): { feed: Feed; release(): void };
  /** Does some work on a feed that is up to date. */
  use<Value>(id: string, work: (feed: Feed) => Value | Promise<Value>): Promise<Value>;
  /** The feed of a session that this process runs. */
  running(id: string): Feed | undefined;
  observe(id: string, entry: Entry): void;
}

export function createFeeds(host: Host, peers: Peers, feedChars: number): Feeds {
  const open = new Map<string, { feed: Feed; holders: number; stopWatching(): void }>();
  const running = (id: string) => (host.sessions.find(id) ? open.get(id)?.feed : undefined);

  async function update(feed: Feed): Promise<void> {
    await feed.refresh();
    await peers.readLive?.(feed, () => !running(feed.id));
  }

  function catchUp(feed: Feed): true {
    update(feed).catch((error) => feed.notify({ type: "error", message: host.mask(messageOf(error)) }));
    return true;
  }

  function hold(id: string) {
    const feed = open.get(id)?.feed ?? createFeed(id, host, feedChars);
    const held = open.get(id) ?? {
      feed,
      holders: 0,
      stopWatching: peers.watch(id, () => !running(id) && catchUp(feed)),
    };
    open.set(id, held);
    held.holders++;
    function release(): void {
      if (--held.holders > 0) return;
      open.delete(id);
      held.stopWatching();
    }
    return { feed, release };
  }

  return {
    hold,
    running,
    async use(id, work) {
      const isCurrent = running(id) !== undefined;
      const { feed, release } = hold(id);
      try {
        if (!isCurrent) await update(feed);
        return await work(feed);
      } finally {
        release();
      }
    },
    observe(id, entry) {
      const feed = open.get(id)?.feed;
      if (feed && entry.seq > feed.state.seq) catchUp(feed);
      else feed?.add(entry);
    },
  };
}
