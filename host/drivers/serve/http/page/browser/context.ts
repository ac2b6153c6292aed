import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Client } from "./client/client.ts";

/** What every part of the page has, once its user is signed in. */
export interface Page {
  client: Client;
  user: string;
  /** Reads the lists of sessions again at once. */
  refresh(): void;
  /** Has a screen reader say something. */
  announce(text: string): void;
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  const page = useContext(PageContext);
  if (!page) throw new Error("Nobody is signed in.");
  return page;
}
