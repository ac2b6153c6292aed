import { useEffect, useState } from "preact/hooks";
import type { ServiceEvent, SessionDetail, Summary } from "../../../wire.ts";
import { RequestError, sessionPath } from "../client/client.ts";
import { type Follower, followSession } from "../client/follow.ts";
import { pause } from "../client/pause.ts";
import { usePage } from "../context.ts";
import { EMPTY_CONVERSATION, withEvents } from "./conversation.ts";
import { describeEnding } from "./describe.ts";

const RECONNECT_MS = 1500;

/** A session, followed live. `listed` is its row in a list that is kept up to date, if it has one. */
export function useSession(session: string, listed: Summary | undefined) {
  const { client, refresh, announce } = usePage();
  const [conversation, setConversation] = useState(EMPTY_CONVERSATION);
  const [own, setOwn] = useState<Summary>();
  const [error, setError] = useState<string>();
  const [changes, setChanges] = useState(0);

  useEffect(() => {
    const stopped = new AbortController();

    function onEvents(events: ServiceEvent[]): void {
      setConversation((before) => withEvents(before, events));
      const change = events.findLast(({ type }) => ["prompt", "question", "answer", "result", "error"].includes(type));
      if (!change) return;
      if (change.type === "result") announce(describeEnding(change));
      if (change.type === "error") announce(change.message);
      setChanges((count) => count + 1);
      refresh();
    }

    async function open(): Promise<Follower> {
      const detail = await client.readJson<SessionDetail>(sessionPath(session));
      setOwn(detail);
      setConversation(withEvents(EMPTY_CONVERSATION, detail.events));
      return { session, lastEventId: detail.lastEventId, onEvents, onOpen: () => setError(undefined) };
    }

    async function stayConnected({ signal } = stopped): Promise<void> {
      let follower: Follower | undefined;
      while (!signal.aborted) {
        try {
          follower ??= await open();
          if (!document.hidden) await followSession(client, follower, signal);
        } catch (failure) {
          // The top of the page says so when the service is gone.
          if (failure instanceof RequestError && failure.status) setError(failure.message);
        }
        await pause(RECONNECT_MS, signal);
      }
    }

    void stayConnected();
    return () => stopped.abort();
  }, [client, session, refresh, announce]);

  // A session that no list holds must be read again to learn what it waits for.
  const isListed = listed !== undefined;
  useEffect(() => {
    if (isListed || changes === 0) return;
    let isWanted = true;
    const show = (detail: Summary) => isWanted && setOwn(detail);
    client.readJson<SessionDetail>(sessionPath(session)).then(show, (failure) => setError(failure.message));
    return () => {
      isWanted = false;
    };
  }, [client, session, changes, isListed]);

  return { summary: own && listed && listed.updatedAt >= own.updatedAt ? listed : own, conversation, error };
}
