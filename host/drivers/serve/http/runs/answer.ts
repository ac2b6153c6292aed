import { checkAnswer, matchAnswer, notWaiting, storeAnswer } from "../../../../runtime/late-answer.ts";
import { cursorAt } from "../events/cursor.ts";
import type { Feed } from "../events/feed.ts";
import { type Reader, readerAt } from "../events/read-events.ts";
import type { AnswerRequest } from "../wire.ts";
import type { ServiceParts } from "./parts.ts";
import { readAnswer } from "./read-answer.ts";
import { type OnTaken, type Starter, waitDuring } from "./starter.ts";

export type AnswerSession = (user: string, session: string, request: AnswerRequest, onTaken: OnTaken) => Promise<void>;

export function createAnswer({ host, sessions }: ServiceParts, starter: Starter): AnswerSession {
  const { retryInUse, withSession, orderFor, isOursToRun, checkRoom, start } = starter;

  async function takeAnswer(feed: Feed, user: string, request: AnswerRequest): Promise<Reader> {
    const { state, held } = feed;
    const answer = readAnswer(feed, user, request);
    const reader = readerAt(feed, cursorAt(state.seq));
    if (held) {
      await checkAnswer([held.question], answer);
      if (feed.held !== held) throw notWaiting(feed.id);
      const { calls: _, ...given } = answer;
      await held.settle(given);
      return reader;
    }
    const questions = await matchAnswer(state, answer);
    if (!isOursToRun(feed)) {
      await storeAnswer(await host.store(), feed.id, answer);
      await feed.refresh();
      return reader;
    }
    const { options } = orderFor(feed, { user });
    checkRoom();
    const isLogged = () =>
      questions.every(
        (asked) => state.calls.get(asked.call)?.answer || state.calls.get(asked.call)?.question !== asked,
      );
    await start(feed, { options: { ...options, answer } }, isLogged);
    return reader;
  }

  /** Gives the request for what waits now, so that it is not for what may be asked while it waits its turn. */
  async function awaitTurn(feed: Feed, user: string, request: AnswerRequest): Promise<AnswerRequest> {
    const { calls } = readAnswer(feed, user, request);
    const askedAt = request.askedAt ?? Date.now();
    const run = host.sessions.find(feed.id);
    // A question is told as it is asked, while the calls beside it may still run.
    if (run) await waitDuring(run, feed, () => feed.held !== undefined);
    return { ...request, calls, askedAt };
  }

  return async (user, id, given, onTaken) => {
    let request = given;
    async function take(feed: Feed): Promise<boolean> {
      // An answer to another call has come first, and carried the run on.
      if (host.sessions.find(id) && !feed.held) return false;
      onTaken(feed, await takeAnswer(feed, user, request));
      return true;
    }
    do request = await sessions.use(id, (feed) => awaitTurn(feed, user, request));
    while (!(await retryInUse(() => withSession(id, false, take))));
  };
}
