import { useEffect, useState } from "preact/hooks";

export function sessionLink(session: string): string {
  return `#/sessions/${encodeURIComponent(session)}`;
}

/** The report has the fragment to itself, for its own links. */
export function reportLink(session: string): string {
  return `?report=${encodeURIComponent(session)}`;
}

export function reportInAddress(): string | null {
  return new URLSearchParams(location.search).get("report");
}

export const NEW_RUN_LINK = "#/new";

/** What the address names: a session, or the box that starts one. */
export function useRoute(): { open?: string; isNew: boolean } {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return { open: /^#\/sessions\/([\w.-]+)/.exec(hash)?.[1], isNew: hash === NEW_RUN_LINK };
}

/** Takes the token of the printed link out of the address, so that it is not copied or bookmarked with it. */
export function takeTokenFromAddress(): string | undefined {
  const token = tokenInLink(location.hash);
  if (token) history.replaceState(null, "", location.pathname + location.search);
  return token;
}

export function tokenInLink(link: string): string | undefined {
  return new URLSearchParams(link.split("#")[1]?.replaceAll("+", "%2B")).get("token") ?? undefined;
}
