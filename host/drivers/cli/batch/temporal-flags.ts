import { type Command, InvalidArgumentError, Option } from "commander";
import { isPostgresUrl } from "../../../../config/paths.ts";
import type { Config } from "../../../../config/types.ts";
import { UsageError } from "../../../base/errors.ts";
import { requirePackages } from "../../../base/optional-packages.ts";
import { duration } from "../run/flags.ts";

const TEMPORAL_GROUP = "On Temporal (its TEMPORAL_* variables and temporal.toml apply too):";

export function addTemporalFlags(command: Command): Command {
  const options = [
    new Option("--temporal [address]", "the server, as HOST:PORT"),
    new Option("--task-queue <name>", "the queue that joins a batch or a service and its workers").default("maitre"),
    new Option("--namespace <name>", 'in place of "default"'),
    new Option("--profile <name>", "a profile of temporal.toml"),
    new Option("--api-key <key>", "turns TLS on; TEMPORAL_API_KEY keeps it out of the process list"),
    new Option("--tls [on]", "use TLS, or with =false do not").choices(["true", "false"]).preset("true"),
    new Option("--tls-cert-path <file>", "the client's certificate"),
    new Option("--tls-key-path <file>", "its private key"),
    new Option("--tls-ca-path <file>", "the authority that signed the server's certificate"),
    new Option("--tls-server-name <name>", "the name on the server's certificate"),
  ];
  for (const option of options) command.addOption(option.helpGroup(TEMPORAL_GROUP));
  return command;
}

/** For a command that gives the workers their tasks. */
export function addSubmitFlags(command: Command): Command {
  const heartbeat = new Option("--heartbeat-timeout <duration>", "a worker that is silent this long loses its task");
  return addTemporalFlags(command).addOption(
    heartbeat.argParser(heartbeatTimeout).default(30_000, "30s").helpGroup(TEMPORAL_GROUP),
  );
}

function heartbeatTimeout(text: string): number {
  const ms = duration(text);
  if (ms < 3000) throw new InvalidArgumentError("Give at least 3s.");
  return ms;
}

/** Throws if the user has given one of these flags, but not `--temporal`. */
export function refuseStrayFlag(command: Command, what: string): void {
  const isGiven = (option: Option) => command.getOptionValueSource(option.attributeName()) === "cli";
  const stray = command.options.find((option) => option.helpGroupHeading === TEMPORAL_GROUP && isGiven(option))?.long;
  if (!stray || command.opts().temporal !== undefined) return;
  throw new UsageError(`${stray} is for ${what} on Temporal. Add --temporal HOST:PORT.`);
}

/** Throws unless the packages for one side of a cluster are installed, and the config has a database to share. */
export function requireCluster(side: "batch" | "service" | "worker", { state }: Config): void {
  const parts = side !== "worker" ? ["client"] : ["worker", "workflow", "activity"];
  const packages = [...parts, "envconfig"].map((part) => `@temporalio/${part}`);
  requirePackages(side !== "worker" ? "--temporal" : "A worker", ["pg", ...packages]);
  if (isPostgresUrl(state)) return;
  throw new UsageError(
    `A ${side === "service" ? side : "batch"} on Temporal and its workers share their sessions through PostgreSQL. ` +
      "Add this to the config of each: state: postgres://USER:${PGPASSWORD}@HOST/DATABASE",
  );
}
