import type { Database } from "../../../adapters/store/postgres/database.ts";
import { createOrphanFinder } from "../../../adapters/store/postgres/orphans.ts";
import { streamEntries } from "../../../adapters/store/sessions.ts";
import { messageOf } from "../../../base/errors.ts";
import { repeat } from "../../../base/repeat.ts";
import { fold } from "../../../core/fold.ts";
import { HAND_OVER } from "../../../core/hand-over.ts";
import { batchOf } from "../../../core/session-id.ts";
import { hasLateAnswer } from "../../../runtime/late-answer.ts";
import { isOwnSite } from "../../../runtime/site.ts";
import { report } from "../terminal.ts";
import type { Runner } from "./runner.ts";

const LOOK_MS = 2000;

/**
 * Carries on, one at a time, the tasks that waited in this very workspace and were answered from elsewhere.
 * Temporal is not asked, since it might give one to a worker with other files.
 */
export function carryOnAnswered(
  runner: Runner,
  database: Database,
  interrupt: AbortSignal,
  tell: (text: string) => void,
) {
  const findAnswered = createOrphanFinder(database, "answered");
  const warn = (error: unknown) => report("warning", runner.host.mask(messageOf(error)));
  const handOver = new AbortController();
  interrupt.addEventListener("abort", () => handOver.abort(HAND_OVER));

  async function carryOn(session: string): Promise<void> {
    const state = await fold(streamEntries(await runner.host.store(), session));
    if (!hasLateAnswer(state) || !isOwnSite(runner.host.config, state)) return;
    const options = { session, signal: handOver.signal, expectedSeq: state.seq };
    const { stop } = await runner.onHost((host) => host.run(undefined, options));
    tell(`${session} ${stop}`);
  }

  async function look(): Promise<void> {
    for (const session of (await findAnswered()).filter(batchOf)) {
      if (!interrupt.aborted) await carryOn(session).catch(warn);
    }
  }
  return repeat(() => LOOK_MS, interrupt, look, warn);
}
