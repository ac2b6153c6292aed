import { type Command, Option } from "commander";
import { loadConfig } from "../../../../config/load.ts";
import { formatModel, parseModel } from "../../../../config/model.ts";
import { UsageError } from "../../../base/errors.ts";
import { replaceFile } from "../../../base/replace-file.ts";
import { type Case, gatherErrors, readCases } from "../../replay-tests/case-file.ts";
import { findCaseFiles } from "../../replay-tests/discover.ts";
import { junitOf } from "../../replay-tests/junit.ts";
import { withPlaceholders } from "../../replay-tests/placeholder-variables.ts";
import { hasPassed, type Outcome, type Plan, runFile } from "../../replay-tests/suite.ts";
import { commandLine } from "../command-line.ts";
import { consentToConfig } from "../open-config.ts";
import { type AgentFlags, addAgentFlags, flagsOf, positiveInteger } from "../run/flags.ts";
import { print, report } from "../terminal.ts";
import { printOutcome, printTotals, toJson } from "../test-output.ts";
import { withInterrupt } from "../with-host.ts";

interface Options extends AgentFlags {
  record?: boolean;
  live?: boolean;
  repeat?: number;
  filter?: string;
  junit?: string;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[files...]", "case files, or folders to search; by default this one")
    .option("--record", "run with the real model and servers, and store what they say")
    .addOption(new Option("--live", "run with the real model and servers, and store nothing").conflicts("record"))
    .option("--repeat <count>", "with --live, run each case so many times", positiveInteger)
    .option("--filter <text>", "run only the cases whose names contain this")
    .option("--junit <file>", "also write the outcome as JUnit XML")
    .option("--json", "print the outcome as JSON");
  addAgentFlags(command).action(async (paths: string[], options: Options) => {
    const plan = await makePlan(options);
    const files = gatherErrors(findCaseFiles(paths), (file) => ({ file, cases: readCases(file, plan.config) }));
    if (!files.some(({ cases }) => cases.some(plan.chosen))) {
      throw new UsageError(`No case has "${options.filter}" in its name. Change --filter, or leave it out.`);
    }
    await withInterrupt(async (signal) => {
      const outcomes: Outcome[] = [];
      for (const { file, cases } of files) {
        for await (const outcome of runFile(file, cases, { ...plan, signal })) {
          outcomes.push(outcome);
          if (!options.json) printOutcome(outcome);
        }
      }
      if (options.json) print(JSON.stringify(toJson(outcomes, plan.mode)));
      else printTotals(outcomes, plan, (stale) => recordCommand(stale, options));
      if (signal.aborted) report("info", "Interrupted before all the cases had run.");
      if (options.junit) replaceFile(options.junit, junitOf(outcomes));
      process.exitCode = outcomes.every(hasPassed) ? 0 : 1;
    });
  });
}

/** With other flags, such as no `--config`, another agent would be recorded. */
function recordCommand(files: string[], { record, live, repeat, junit, json, maxTime, ...flags }: Options): string {
  return commandLine(["test", "--record", ...files], { ...flags, maxTime: maxTime && `${maxTime}ms` });
}

async function makePlan(options: Options): Promise<Omit<Plan, "signal">> {
  const { repeat = 1, filter = "" } = options;
  const mode = options.record ? "record" : options.live ? "live" : "replay";
  if (repeat > 1 && mode !== "live")
    throw new UsageError("--repeat needs --live: a recording holds one run of a case.");
  const { file, workspace } = await consentToConfig(options);
  const env = mode === "replay" ? withPlaceholders(file, process.env) : process.env;
  const config = { ...(await loadConfig(file, { workspace, env })), file };
  for (const warning of config.warnings) report("warning", warning);
  // A script's path is meant from here, and not from a case's own workspace.
  const model = options.model && formatModel(parseModel(options.model, process.cwd(), env));
  const chosen = ({ name }: Case) => name.toLowerCase().includes(filter.toLowerCase());
  return { mode, repeat, config, flags: { ...flagsOf(options), model }, chosen };
}
