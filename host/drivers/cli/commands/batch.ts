import type { Command } from "commander";
import { UsageError } from "../../../base/errors.ts";
import { readInput } from "../../batch/input/index.ts";
import type { Columns } from "../../batch/input/rows.ts";
import { isTableFile } from "../../batch/output/index.ts";
import type { SubmitOptions } from "../../batch/temporal/queue.ts";
import type { BatchOptions } from "../batch/run-batch.ts";
import { addSubmitFlags, refuseStrayFlag, requireCluster } from "../batch/temporal-flags.ts";
import { openConfig } from "../open-config.ts";
import { type AgentFlags, addAgentFlags, flagsOf, positiveInteger, positiveNumber } from "../run/flags.ts";
import { report } from "../terminal.ts";

interface Options extends AgentFlags, BatchOptions, Columns, SubmitOptions {
  isolate?: boolean;
}

/** Enough to keep a dozen workers busy. A cost limit stops only new tasks, so with one the usual number holds. */
const TEMPORAL_CONCURRENCY = 100;

export function define(command: Command): void {
  command
    .argument("<file>", 'the tasks: JSON Lines of { id, prompt }, or CSV; "-" reads stdin')
    .requiredOption(
      "-o, --output <file>",
      "gets a line for each task, as CSV if it ends in .csv; run again to carry on",
    )
    .option("--prompt <template>", 'make each prompt from columns, such as "Sort this: {{body}}"')
    .option("--id <column>", 'the column that names each task, in place of "id"')
    .option("--concurrency <count>", "how many tasks run at once", positiveInteger, 4)
    .option("--max-total-cost <dollars>", "start no task once the batch has cost this much", positiveNumber)
    .option("--retry-failed", "try the tasks that failed again")
    .option("--isolate", "start the servers anew for each task")
    .option("-q, --quiet", "show no progress");
  addSubmitFlags(addAgentFlags(command));
  command.action(async (file: string, given: Options) => {
    checkPlace(command, given);
    const flags = flagsOf(given);
    const options = { ...given, schema: flags.outputSchema, keepCells: isTableFile(given.output) };
    const input = await readInput(file, options, (warning) => report("warning", warning));
    const config = await openConfig(options);
    if (options.temporal === undefined)
      return (await import("../batch/in-process.ts")).runBatchInProcess(config, input, flags, options);
    requireCluster("batch", config);
    const isFree = command.getOptionValueSource("concurrency") === "default" && options.maxTotalCost === undefined;
    const concurrency = isFree ? TEMPORAL_CONCURRENCY : options.concurrency;
    await (await import("../batch/on-temporal.ts")).batchOnTemporal(config, input, flags, { ...options, concurrency });
  });
}

/** Refuses a Temporal option on a local batch, and the reverse, since ignoring it would run the tasks another way. */
function checkPlace(command: Command, { temporal, isolate }: Options): void {
  refuseStrayFlag(command, "a batch");
  if (temporal !== undefined && isolate) {
    throw new UsageError("On Temporal the workers start the servers. Give --isolate to maitre worker instead.");
  }
}
