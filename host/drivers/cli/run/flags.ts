import { type Command, InvalidArgumentError, Option } from "commander";
import { mapValues } from "../../../base/data.ts";
import { DURATION_ADVICE, parseDuration } from "../../../base/duration.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { isObject, type JsonObject, parseJsonOrThrow } from "../../../base/json.ts";
import { readTextFile } from "../../../base/text-file.ts";
import { isDeeperThan, MAX_NESTING } from "../../../core/content.ts";
import { type Flags, ON_ASK_MODES, type RunContext } from "../../../core/entries.ts";
import { MODES } from "../../../core/mode.ts";
import { isInteractive } from "../terminal.ts";
import { verboseOption } from "../verbose.ts";

/** The options that steer an agent, as the parser gives them. */
export interface AgentFlags extends Omit<Flags, "outputSchema" | keyof RunContext> {
  config?: string;
  workspace?: string;
  yes?: boolean;
  outputSchema?: string;
}

/** The agent's options, and those about one run's input and output. */
export interface RunFlags extends AgentFlags {
  outputFormat?: "text" | "json" | "stream-json";
  json?: boolean;
  attach?: string[];
  stdin?: boolean;
  quiet?: boolean;
  verbose?: number;
}

export function addConfigFlag(command: Command): Command {
  return command
    .option("--config <file>", "the config file, in place of the nearest agent.yaml")
    .option("--workspace <folder>", "where to work, and to look for agent.yaml from");
}

const AGENT_OPTIONS: Record<Exclude<keyof Flags, keyof RunContext> | "yes", Option> = {
  model: new Option("-m, --model <model>", "provider/name, in place of the config's"),
  agent: new Option("--agent <name>", "run one of the config's agents"),
  maxTurns: new Option("--max-turns <count>", "stop after this many replies").argParser(positiveInteger),
  maxCost: new Option("--max-cost <dollars>", "stop once this much is spent").argParser(positiveNumber),
  maxTime: new Option("--max-time <duration>", "stop after this long, such as 10m").argParser(duration),
  onAsk: new Option("--on-ask <mode>", "what to do when a call needs approval, in place of asking").choices(
    ON_ASK_MODES,
  ),
  yes: new Option("-y, --yes", "approve every call that no rule denies").conflicts("onAsk"),
  readOnly: new Option("--read-only", "refuse every tool that is not marked read-only"),
  mode: new Option("--mode <mode>", "what runs unasked, in place of the config's mode").choices(MODES),
  outputSchema: new Option("--output-schema <file>", "a JSON Schema that the answer must fit"),
};

export function addAgentFlags(command: Command): Command {
  return Object.values(AGENT_OPTIONS)
    .reduce((all, option) => all.addOption(option), addConfigFlag(command))
    .option("--no-read-only", "lift --read-only from a session that was started with it");
}

export function addRunFlags(command: Command): Command {
  return addAgentFlags(command)
    .addOption(new Option("--output-format <format>", "what stdout carries").choices(["text", "json", "stream-json"]))
    .addOption(new Option("--json", "the same as --output-format json").conflicts("outputFormat"))
    .option("--attach <file>", "add a file, or a server's resource, to the prompt", collect)
    .option("--no-stdin", "leave stdin unread, for a caller that cannot close it")
    .option("-q, --quiet", "print only the answer, warnings and errors")
    .addOption(verboseOption("thinking, results, and servers' statuses, stderr and log messages"));
}

/** Whether there is a terminal to chat on, and no flag that asks for one run's output. */
export function wantsChat({ json, outputFormat, outputSchema, quiet }: RunFlags): boolean {
  const terminal = isInteractive() && process.stdout.isTTY === true && process.env.TERM !== "dumb";
  return terminal && !(json || outputFormat || outputSchema || quiet);
}

export function flagsOf(given: AgentFlags): Flags {
  const { yes, ...flags } = mapValues(AGENT_OPTIONS, (option) => given[option.attributeName() as keyof AgentFlags]);
  const outputSchema = given.outputSchema === undefined ? undefined : readSchema(given.outputSchema);
  return { ...flags, outputSchema, onAsk: yes ? "allow" : given.onAsk };
}

/** For a flag that may be repeated. */
export const collect = (value: string, others: string[] = []) => [...others, value];

export function positiveNumber(text: string): number {
  const value = Number(text);
  if (value > 0 && Number.isFinite(value)) return value;
  throw new InvalidArgumentError("Give a number above 0.");
}

export function positiveInteger(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(DURATION_ADVICE);
  return ms;
}

function readSchema(file: string): JsonObject {
  return parseJsonObject(readTextFile(file).text, `the --output-schema in ${file}`);
}

export function parseJsonObject(text: string, what: string): JsonObject {
  let fault = "it is another kind of value";
  try {
    const value: unknown = parseJsonOrThrow(text);
    if (isDeeperThan(value, MAX_NESTING)) fault = `it is nested more than ${MAX_NESTING} levels deep`;
    else if (isObject(value)) return value;
  } catch (error) {
    fault = messageOf(error);
  }
  throw new UsageError(`Write ${what} as a JSON object, such as {"name":"value"}: ${fault}.`);
}
