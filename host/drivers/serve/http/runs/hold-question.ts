import { unlessAborted } from "../../../../base/abort.ts";
import type { Asker } from "../../../../core/question.ts";
import type { Feed, HeldQuestion } from "../events/feed.ts";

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
      hold(feed, { call, question, at: Date.now(), settle });
    });
}

/** Shows everyone what a run waits for, while its own client is asked. */
export function showQuestion(feed: Feed, ask: Asker): Asker {
  return async (question, context) => {
    const held: HeldQuestion = { call: context.call, question, at: Date.now(), inClient: true, settle() {} };
    hold(feed, held);
    return unlessAborted(ask(question, context), context.signal).finally(() => {
      if (feed.held === held) feed.held = undefined;
    });
  };
}

function hold(feed: Feed, held: HeldQuestion): void {
  const { call, question } = held;
  feed.held = held;
  if (feed.state.calls.get(call)?.question?.question === question) feed.wake();
  else feed.notify({ type: "question", call, question });
}
