import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { count } from "../../../../../base/units.ts";
import type { Client } from "./client/client.ts";
import { type Page, PageContext } from "./context.ts";
import { Home } from "./home.tsx";
import { Alert } from "./parts.tsx";
import { useRoute } from "./route.ts";
import { SessionView } from "./session/session-view.tsx";
import { SessionList } from "./session-list.tsx";
import { useSessionList } from "./use-session-list.ts";

/** The page of someone who is signed in. */
export function Dashboard({ client, user, signOut }: { client: Client; user: string; signOut(): void }) {
  const [version, setVersion] = useState(0);
  const live = useRef<HTMLDivElement>(null);
  const page = useMemo<Page>(() => {
    const announce = (text: string) => live.current?.replaceChildren(text);
    return { client, user, announce, refresh: () => setVersion((last) => last + 1) };
  }, [client, user]);

  const { open, isNew } = useRoute();
  const all = useSessionList(client, version);
  const waiting = useSessionList(client, version, "pending");
  const listed = [all, waiting].flatMap(({ sessions = [] }) => sessions).find(({ id }) => id === open);
  const questions = waiting.sessions?.flatMap(({ pending }) => pending).length ?? 0;
  const error = all.error ?? waiting.error;

  const known = useRef(0);
  useEffect(() => {
    document.title = `${questions > 0 ? `(${questions}) ` : ""}maitre`;
    if (questions > known.current) page.announce(`Waiting for an answer: ${count(questions, "question")}.`);
    known.current = questions;
  }, [questions, page]);

  return (
    <PageContext.Provider value={page}>
      <header class="top">
        <div class="bar">
          <a class="brand" href="#/">
            <img src="assets/icon.svg" alt="" width={24} height={24} />
            maitre
          </a>
          {questions > 0 && (
            <a class="badge waiting" href="#/">
              {questions}
              {waiting.showMore && "+"} waiting
            </a>
          )}
          <span class="user">{user}</span>
          <button type="button" class="quiet" onClick={signOut}>
            Sign out
          </button>
        </div>
        <Alert text={error && `${error} What you see may be out of date. Trying again…`} />
      </header>
      <div class="columns">
        {open ? <SessionView key={open} session={open} listed={listed} /> : <Home waiting={waiting} isNew={isNew} />}
        <SessionList list={all} open={open} />
      </div>
      <div ref={live} class="unseen" role="status" />
    </PageContext.Provider>
  );
}
