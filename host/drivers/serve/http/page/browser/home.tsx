import { useEffect, useRef } from "preact/hooks";
import { Heading } from "./parts.tsx";
import { PromptBox } from "./prompt-box.tsx";
import { Questions } from "./questions/questions.tsx";
import { useDraft } from "./use-draft.ts";
import type { List } from "./use-session-list.ts";

export function Home({ waiting: { sessions, showMore }, isNew }: { waiting: List; isNew: boolean }) {
  const draft = useDraft("new");
  const start = useRef<HTMLElement>(null);
  useEffect(() => {
    if (isNew) start.current?.querySelector("textarea")?.focus();
  }, [isNew]);
  return (
    <main class="view">
      <Heading isHidden>Overview</Heading>
      <section class="stack" aria-labelledby="waiting">
        <h2 id="waiting">Waiting for an answer</h2>
        {sessions ? (
          <Questions sessions={sessions} isOverview hasOlder={showMore !== undefined} />
        ) : (
          <p class="empty">Loading…</p>
        )}
        {showMore && (
          <button type="button" onClick={showMore}>
            Show more that wait
          </button>
        )}
      </section>
      <section ref={start} class="stack" aria-labelledby="start">
        <h2 id="start">Start a run</h2>
        <PromptBox draft={draft} />
      </section>
    </main>
  );
}
