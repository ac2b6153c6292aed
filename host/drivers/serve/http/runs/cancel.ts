import { SessionError } from "../../../../core/log.ts";
import { hasPrompt } from "../../../../core/state.ts";
import type { Feed } from "../events/feed.ts";
import { isUnfinished } from "../events/transcript.ts";
import { isInUse } from "./in-use.ts";
import type { ServiceParts } from "./parts.ts";
import type { Starter } from "./starter.ts";

/** How long another process is given to end a run that is cancelled. */
const CANCEL_MS = 15_000;

export type Cancel = (user: string, session: string) => Promise<void>;

export function createCancel({ host, sessions, peers }: ServiceParts, starter: Starter): Cancel {
  const { launch, withSession, orderFor } = starter;
  const { workers } = peers;

  /** Says whether the run has ended. If another process holds it, that is asked to end it. */
  async function callOff(feed: Feed, user: string): Promise<boolean> {
    await host.sessions.find(feed.id)?.cancel({ user });
    const { stop } = feed.state.run;
    const hasEnded = stop && stop.reason !== "waiting" && !stop.handedOver;
    if (hasEnded || !(hasPrompt(feed.state) || isUnfinished(feed))) return true;
    try {
      if (workers) await workers.callOff(feed, user);
      else if (feed.request?.isQueued) await peers.dropQueued?.(feed.id, user);
      // One that is interrupted from its start closes the open calls and logs the stop.
      else await launch(orderFor(feed, { user }), { signal: AbortSignal.abort({ user }) }).result;
      return true;
    } catch (error) {
      if (!isInUse(error)) throw error;
      await peers.cancel(feed.id, user);
      return false;
    }
  }

  return async (user, id) => {
    if ((await sessions.read(id)).state.session?.direct) {
      throw new SessionError(
        "no_task",
        `Session ${id} holds only an MCP client's tool calls, so it has no run to cancel. That client can cancel its calls.`,
      );
    }
    // A request that waits for a slow hook has the session's turn.
    await sessions.use(id, () => host.sessions.find(id)?.cancel({ user }));
    const deadline = Date.now() + CANCEL_MS;
    while (!(await withSession(id, false, (feed) => callOff(feed, user)))) {
      if (Date.now() < deadline) continue;
      throw new SessionError(
        "in_use",
        `The process that runs session ${id} has not stopped it. Try again, or interrupt it there.`,
      );
    }
  };
}
