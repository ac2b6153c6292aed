import type { Config } from "../../../../config/types.ts";
import { postgresStore } from "../../../adapters/store/postgres/store.ts";
import { tasksIn } from "../../../adapters/store/postgres/tasks.ts";
import type { Flags } from "../../../core/entries.ts";
import type { Input } from "../../batch/input/index.ts";
import type { SubmitOptions } from "../../batch/temporal/queue.ts";
import { openSubmitter } from "../../batch/temporal/submit.ts";
import { rememberPlace } from "../sessions/state-folders.ts";
import { report } from "../terminal.ts";
import { withInterrupt } from "../with-host.ts";
import { type BatchOptions, runBatch } from "./run-batch.ts";

/** Does a batch on Temporal's workers. This process starts no server, and needs no model key. */
export async function batchOnTemporal(
  config: Config,
  input: Input,
  flags: Flags,
  options: BatchOptions & SubmitOptions,
): Promise<void> {
  const store = await postgresStore(config.state);
  const submitter = await openSubmitter(options, config.env, tasksIn(store.database));
  if (!submitter.hasWorkers) {
    report(
      "warning",
      `No worker takes tasks from the queue "${options.taskQueue}" yet. They wait for a \`maitre worker\` with the same Temporal options.`,
    );
  }
  rememberPlace(config);
  const needsPrice = options.maxTotalCost !== undefined;
  await withInterrupt((interrupt) =>
    runBatch(input, options, (task, signal) => submitter.run({ task, flags, needsPrice }, signal), interrupt),
  ).finally(() => Promise.all([submitter.close(), store.close()]));
}
