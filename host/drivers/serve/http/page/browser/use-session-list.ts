import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../../../base/errors.ts";
import type { SessionList, Summary } from "../../wire.ts";
import type { Client } from "./client/client.ts";
import { pause } from "./client/pause.ts";

const PAGE_SIZE = 25;
const POLL_MS = 2000;
/** While a question is on hold, someone is likely to be waiting to answer it. */
const ON_HOLD_POLL_MS = 500;
const HIDDEN_POLL_MS = 20_000;

export interface List {
  /** Absent until they have been read. */
  sessions?: Summary[];
  error?: string;
  /** Present if there are older ones. */
  showMore?: () => void;
}

/** The latest sessions, kept up to date. A change of `version` reads them at once. */
export function useSessionList(client: Client, version: number, only?: "pending"): List {
  const [pages, setPages] = useState(1);
  const [list, setList] = useState<Partial<SessionList> & { error?: string }>({});

  useEffect(() => {
    const stopped = new AbortController();
    async function poll({ signal } = stopped): Promise<void> {
      while (!signal.aborted) {
        const read = await readPages(client, pages, only).catch((error) => ({ error: messageOf(error) }));
        if (!signal.aborted) setList((last) => ("error" in read ? { ...last, ...read } : read));
        const isBusy = only && "sessions" in read && read.sessions.some(({ status }) => status === "running");
        await pause(document.hidden ? HIDDEN_POLL_MS : isBusy ? ON_HOLD_POLL_MS : POLL_MS, signal);
      }
    }
    void poll();
    return () => stopped.abort();
  }, [client, pages, only, version]);

  return { sessions: list.sessions, error: list.error, showMore: list.next ? () => setPages(pages + 1) : undefined };
}

async function readPages(client: Client, pages: number, only?: "pending"): Promise<SessionList> {
  const sessions = new Map<string, Summary>();
  let next: string | undefined;
  do {
    const query = new URLSearchParams({
      limit: `${PAGE_SIZE}`,
      ...(only && { pending: "true" }),
      ...(next && { cursor: next }),
    });
    const page = await client.readJson<SessionList>(`v1/sessions?${query}`);
    for (const session of page.sessions) sessions.set(session.id, session);
    next = page.next;
  } while (next && sessions.size < pages * PAGE_SIZE);
  return { sessions: [...sessions.values()], next };
}
