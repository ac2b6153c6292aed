import { useRef } from "preact/hooks";
import { formatCost } from "../../../../describe.ts";
import { Badge, Time } from "./parts.tsx";
import { NEW_RUN_LINK, sessionLink } from "./route.ts";
import { Exact } from "./text/exact.tsx";
import { useKeptFocus } from "./use-kept-focus.ts";
import type { List } from "./use-session-list.ts";

export function SessionList({ list: { sessions, showMore }, open }: { list: List; open?: string }) {
  const nav = useRef<HTMLElement>(null);
  useKeptFocus(nav, "li:last-child a");
  return (
    <nav ref={nav} class="sessions" aria-label="Sessions">
      <header>
        <h2>Sessions</h2>
        <a class="button" href={NEW_RUN_LINK}>
          New run
        </a>
      </header>
      {sessions?.length === 0 && <p class="empty">There are no sessions yet.</p>}
      <ul>
        {sessions?.map(({ id, title, status, user, cost, updatedAt }) => (
          <li key={id}>
            <a href={sessionLink(id)} aria-current={id === open && "page"}>
              <span class="title">
                <Exact text={title || id} />
              </span>
              <span class="facts">
                <Badge status={status} />
                {user && <span>{user}</span>}
                <span>{formatCost(cost)}</span>
                <Time at={updatedAt} />
              </span>
            </a>
          </li>
        ))}
      </ul>
      {showMore && (
        <button type="button" onClick={showMore}>
          Show older sessions
        </button>
      )}
    </nav>
  );
}
