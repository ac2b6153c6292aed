import { messageOf } from "../../../../base/errors.ts";
import { StaleWriterError } from "../../../../core/log.ts";
import type { Asker } from "../../../../core/question.ts";
import type { ActiveRun, HostRunOptions } from "../../../../runtime/api.ts";
import type { RunOrder } from "../peers.ts";
import { holdQuestion, showQuestion } from "./hold-question.ts";
import type { ServiceParts } from "./parts.ts";

/** What a run in this process may be given besides its order. */
export type LiveOptions = Pick<HostRunOptions, "ask" | "onEvent" | "signal" | "asksNow">;

export interface Launcher {
  /** How many runs are under way. */
  readonly count: number;
  /** Starts a run that belongs to no request, so that a caller who leaves takes nothing with them. */
  launch(order: RunOrder, live?: LiveOptions): ActiveRun;
}

export function createLauncher({ host, feeds, peers, limits, warn }: ServiceParts): Launcher {
  const expiries = new Map<string, NodeJS.Timeout>();
  let count = 0;

  function keepServers(session: string): void {
    const expire = () => {
      expiries.delete(session);
      if (!host.sessions.find(session)) void host.sessions.release(session);
    };
    clearTimeout(expiries.get(session));
    expiries.set(session, setTimeout(expire, limits.keepMs).unref());
  }

  function launch({ prompt, options }: RunOrder, live: LiveOptions = {}): ActiveRun {
    const { session, onAsk } = options;
    let hasBegun = false;
    const onEvent: HostRunOptions["onEvent"] = (event, state) => {
      hasBegun = true;
      feed.hear(event);
      shared?.hear(event, state);
      return live.onEvent?.(event, state);
    };
    const ask: Asker = (question, context) =>
      (live.ask ? showQuestion(feed, live.ask) : holdQuestion(feed, limits.keepMs))(question, context);
    const asks = !live.ask && (onAsk === "wait" || onAsk === "allow");
    const asking = (asks || live.ask) && { ask, asksAnyone: asks };
    const run = host.sessions.start(prompt, { ...options, ...live, ...asking, onEvent });
    const { feed, release } = feeds.hold(session);
    const shared = peers.share?.(session, { cancel: (user) => void run.cancel({ user }), held: () => feed.held });
    count++;
    void run.result
      .catch((error: unknown) => {
        // Until then, the error is the answer to the request.
        if (!hasBegun) return;
        const message = host.mask(messageOf(error));
        warn(`Session ${session} failed. ${message}`);
        // Whoever has taken it over carries it on, and its followers see that.
        if (!(error instanceof StaleWriterError && shared)) feed.notify({ type: "error", message });
      })
      .finally(() => {
        count--;
        shared?.end();
        release();
        keepServers(session);
      });
    return run;
  }

  return {
    get count() {
      return count;
    },
    launch,
  };
}
