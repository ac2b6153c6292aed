import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PX = 60;
const TOP_BAR_PX = 60;

const root = document.documentElement;
const isNearEnd = () => root.scrollHeight - scrollY - innerHeight < NEAR_END_PX;

/** Keeps the end of the page in view as `content` changes, unless the reader has scrolled up from it. */
export function useStickToEnd(...content: unknown[]): void {
  // An app that grows moves the end away from a reader who has not scrolled.
  const endWasAt = useRef<number>(undefined);
  const remember = () => (endWasAt.current = isNearEnd() ? scrollY : undefined);
  useLayoutEffect(() => {
    addEventListener("scroll", remember);
    return () => removeEventListener("scroll", remember);
  }, []);

  const wasAtEnd = scrollY === endWasAt.current || isNearEnd();
  useLayoutEffect(() => {
    if (!wasAtEnd) return;
    scrollTo(0, root.scrollHeight);
    // A long question must be read from its start.
    const question = document.querySelector(".question");
    if (question && question.getBoundingClientRect().top < TOP_BAR_PX) question.scrollIntoView();
    remember();
  }, content);
}
