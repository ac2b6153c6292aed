import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../../../../config/types.ts";
import type { Database } from "../../../../adapters/store/postgres/database.ts";
import { tasksIn } from "../../../../adapters/store/postgres/tasks.ts";
import { withJournal } from "../../../../adapters/store/sessions.ts";
import { messageOf } from "../../../../base/errors.ts";
import { createMask } from "../../../../base/secrets.ts";
import type { Flags } from "../../../../core/entries.ts";
import type { Store } from "../../../../core/log.ts";
import { openQueue, type SubmitOptions } from "../../../batch/temporal/queue.ts";
import type { Workers } from "../peers.ts";
import { callOffStored, endRun, entriesFor } from "./record.ts";
import type { ServiceRequest } from "./work.ts";

const RETRY_MS = 2000;

export interface DispatchOptions {
  flags: Flags;
  temporal: SubmitOptions;
  closing: AbortSignal;
  warn(message: string): void;
}

const workflowId = (session: string, after: number) => `${session}@${after}`;

/**
 * Gives the service's runs to Temporal's workers. A request is logged first, so every server shows it at once, and
 * any of them starts its workflow if this one dies before it has.
 */
export async function openDispatcher(
  config: Config,
  store: Store & { database: Database },
  { temporal, flags, closing, warn }: DispatchOptions,
): Promise<Workers & { close(): Promise<void> }> {
  const queue = await openQueue(temporal, config.env);
  if (!queue.hasWorkers)
    warn(
      `No worker takes tasks from the queue "${temporal.taskQueue}" yet. Runs wait for a \`maitre worker\` with the same Temporal options.`,
    );
  const tasks = tasksIn<ServiceRequest>(store.database);
  const underWay = new Set<string>();

  /** A workflow that fails has logged nothing, and its session would seem to run for ever. */
  async function complete(session: string, after: number): Promise<void> {
    const failure = await queue.perform(workflowId(session, after), { version: 2, session, after });
    if (failure === undefined) return;
    const message = createMask(config.secrets)(`The run failed on Temporal: ${failure}`);
    const isCurrent = async () => (await tasks.read(session))?.request.after === after;
    if (!(await isCurrent())) return;
    await withJournal(store, session, async (journal) => {
      if (!(await isCurrent())) return;
      await endRun(journal, { reason: "error", message });
      await tasks.remove(session);
    });
  }

  async function seeThrough(session: string, after: number): Promise<void> {
    const id = workflowId(session, after);
    if (underWay.has(id)) return;
    underWay.add(id);
    while (!closing.aborted) {
      try {
        await complete(session, after);
        break;
      } catch (error) {
        if (!closing.aborted) warn(`Runs wait, and are tried again: ${messageOf(error)}`);
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
    underWay.delete(id);
  }

  return {
    get count() {
      return underWay.size;
    },
    async start(order, feed) {
      const { prompt, options } = order;
      const { id: session, settled: after } = feed;
      const request = { after, flags, prompt };
      if (prompt !== undefined || options.answer) {
        await withJournal(store, session, async ({ state, record }) => {
          const entries = await entriesFor(order, state, config);
          await tasks.post(session, request);
          await record(...entries);
        });
      } else if (((await tasks.read(session))?.request.after ?? -1) < after) await tasks.post(session, request);
      void seeThrough(session, after);
      await feed.refresh();
    },
    async callOff({ id: session, settled: after }, user) {
      await callOffStored(store, session, user);
      // With the stop in the log, a workflow that is not ended does nothing.
      void queue.terminate(workflowId(session, after), "The run was cancelled.").catch(() => {});
    },
    close: queue.close,
  };
}
