import { useLayoutEffect } from "preact/hooks";

const NEAR_END_PX = 60;
const TOP_BAR_PX = 60;

/** Keeps the end of the page in view as `content` changes, unless the reader has scrolled up from it. */
export function useStickToEnd(...content: unknown[]): void {
  const root = document.documentElement;
  const wasAtEnd = root.scrollHeight - scrollY - innerHeight < NEAR_END_PX;
  useLayoutEffect(() => {
    if (!wasAtEnd) return;
    scrollTo(0, root.scrollHeight);
    // A long question must be read from its start.
    const question = document.querySelector(".question");
    if (question && question.getBoundingClientRect().top < TOP_BAR_PX) question.scrollIntoView();
  }, content);
}
