import { useLayoutEffect } from "preact/hooks";

const NEAR_END_PX = 60;

/** Keeps the end of the page in view as `content` changes, unless the reader has scrolled up from it. */
export function useStickToEnd(...content: unknown[]): void {
  const root = document.documentElement;
  const wasAtEnd = root.scrollHeight - scrollY - innerHeight < NEAR_END_PX;
  useLayoutEffect(() => {
    if (wasAtEnd) scrollTo(0, root.scrollHeight);
  }, content);
}
