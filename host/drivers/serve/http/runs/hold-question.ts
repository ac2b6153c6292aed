import type { Asker } from "../../../../core/question.ts";
import type { Feed } from "../events/feed.ts";

/** Holds the run on a server's question, until someone answers or the time is up. */
export function holdQuestion(feed: Feed, ms: number): Asker {
  return (question, { call, signal }) =>
    new Promise((resolve) => {
      const settle = (answer?: Awaited<ReturnType<Asker>>) => {
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        feed.held = undefined;
        resolve(answer);
      };
      const giveUp = () => settle();
      const timer = setTimeout(giveUp, ms);
      signal.addEventListener("abort", giveUp);
      feed.held = { call, question, at: Date.now(), settle };
      if (feed.state.calls.get(call)?.question?.question === question) feed.wake();
      else feed.notify({ type: "question", call, question });
    });
}
