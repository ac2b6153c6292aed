import type { Command } from "commander";
import { readInput } from "../../batch/input/index.ts";
import type { Columns } from "../../batch/input/rows.ts";
import type { BatchOptions } from "../batch/perform.ts";
import { openConfig } from "../open-config.ts";
import { type AgentFlags, addAgentFlags, flagsOf, positiveInteger, positiveNumber } from "../run/flags.ts";
import { report } from "../terminal.ts";

interface Options extends AgentFlags, BatchOptions, Columns {
  isolate?: boolean;
}

export function define(command: Command): void {
  command
    .argument("<file>", 'the tasks: JSON Lines of { id, prompt }, or CSV; "-" reads stdin')
    .requiredOption("-o, --output <file>", "gets one line for each task; run again to carry on")
    .option("--prompt <template>", 'make each prompt from columns, such as "Sort this: {{body}}"')
    .option("--id <column>", 'the column that names each task, in place of "id"')
    .option("--concurrency <count>", "how many tasks run at once", positiveInteger, 4)
    .option("--max-total-cost <dollars>", "start no task once the batch has cost this much", positiveNumber)
    .option("--retry-failed", "try the tasks that failed again")
    .option("--isolate", "give each task its own server processes")
    .option("-q, --quiet", "show no progress");
  addAgentFlags(command).action(async (file: string, options: Options) => {
    const flags = flagsOf(options);
    const input = await readInput(file, options, (warning) => report("warning", warning));
    const config = await openConfig(options);
    await (await import("../batch/here.ts")).batchHere(config, input, flags, options);
  });
}
