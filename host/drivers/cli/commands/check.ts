import type { Command } from "commander";
import { readDotenv } from "../../../../config/read/dotenv.ts";
import type { Config } from "../../../../config/types.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { escapeControls } from "../../../base/escape-controls.ts";
import { pathWithin } from "../../../base/paths.ts";
import { count } from "../../../base/units.ts";
import type { Flags } from "../../../core/entries.ts";
import type { Host } from "../../../runtime/api.ts";
import { openHost } from "../../../runtime/host.ts";
import { warnIfCommitted } from "../dotenv-in-git.ts";
import { locate, openConfig } from "../open-config.ts";
import { EXIT_CODES } from "../run/ending.ts";
import { addConfigFlag } from "../run/flags.ts";
import { print, report, reportWarnings } from "../terminal.ts";
import { serverDebug, verboseOption } from "../verbose.ts";

const MODEL_FAILED = 1;
const BAD_CONFIG = 2;

export function define(command: Command): void {
  addConfigFlag(command)
    .option("--strict", "exit 2 on a warning about the file, its rules or its tools")
    .option("--model [name]", "also make one small real round with the model, or with this one")
    .addOption(verboseOption())
    .action(check);
}

async function check(options: {
  config?: string;
  workspace?: string;
  strict?: boolean;
  model?: string | true;
  verbose?: number;
}): Promise<void> {
  const config = await openConfig(options);
  if (locate(options).origin === "package")
    report("warning", "No agent.yaml was found here, so this checks maitre's default. `maitre init` writes one.");
  for (const file of config.layers) print(`${file}: valid`);
  if (config.layers.length > 1) printOrigins(config);
  const holdsSecret = Object.values(readDotenv(config.folder)).some((value) => value && config.secrets.includes(value));
  if (holdsSecret) await warnIfCommitted(config.folder);
  const host = openHost(config, { debug: serverDebug(options.verbose) });
  let warned = config.warnings.length > 0;
  // Servers' statuses are reported below, once each is final.
  host.listen((event) => {
    warned ||= event.type === "warning";
    reportWarnings(event);
  });
  try {
    const serversWork = await checkServers(host);
    const isSound = !(options.strict && warned);
    const flags = typeof options.model === "string" ? { model: options.model } : {};
    const modelWorks = await checkModel(host, flags, options.model !== undefined);
    const roundWorks = !modelWorks || options.model === undefined || (await callModel(host, flags));
    await checkState(host);
    if (!modelWorks || !isSound) process.exitCode = BAD_CONFIG;
    else if (!roundWorks) process.exitCode = MODEL_FAILED;
    else process.exitCode = serversWork ? 0 : EXIT_CODES.server_failed;
  } finally {
    await host.close();
  }
}

function printOrigins({ origins, workspace }: Config): void {
  const width = Math.max(0, ...Object.keys(origins).map((name) => name.length));
  for (const [name, places] of Object.entries(origins)) {
    const files = places.map(({ file, line }) => `${pathWithin(workspace, file) ?? file}:${line}`);
    print(escapeControls(`  ${name.padEnd(width)}  ${files.join(", ")}`));
  }
}

/** Starts every server, also those that the lock file lets sleep, and so holds each to its pin. */
async function checkServers(host: Host): Promise<boolean> {
  await Promise.all(host.servers.map((server) => server.start()));
  const { tools, toolVerdict } = await host.catalog();
  let fine = true;
  for (const server of host.servers) {
    const { status, message } = server.status();
    const own = [...tools.values()].filter(({ origin }) => origin?.server === server.name);
    const denied = own.filter((tool) => toolVerdict(tool) === "deny").length;
    const toolCount = `${count(own.length, "tool")}${denied > 0 ? ` (${denied} denied)` : ""}`;
    print(`${server.name}: ${status === "ready" ? `ready, ${toolCount}` : status}`);
    const fatal = status !== "ready" && !server.optional;
    if (message) report(fatal ? "error" : "warning", message);
    if (fatal) fine = false;
  }
  return fine;
}

/** Opens the model. Unless it is to be called, a missing key is no fault: CI often has none. */
async function checkModel(host: Host, flags: Flags, willCall: boolean): Promise<boolean> {
  const { model, limits } = host.config;
  try {
    const { id, priced } = await host.model(flags);
    print(`model: ${id}${willCall ? "" : " (not called)"}`);
    if (priced || limits.cost === undefined) return true;
    report("error", `limits.cost is set, but the price of ${id} is unknown. Set model.price, or remove the limit.`);
    return false;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const isFault = willCall || model.provider === "script";
    report(isFault ? "error" : "warning", error.message);
    return !isFault;
  }
}

async function callModel(host: Host, flags: Flags): Promise<boolean> {
  const { tryModel } = await import("../try-model.ts");
  return tryModel(
    await host.model(flags),
    (level, text) => (level === "result" ? print(`  ${text}`) : report(level, host.mask(text))),
    new AbortController().signal,
  );
}

/** Like a key, a database may be out of reach from where the file is checked. */
async function checkState(host: Host): Promise<void> {
  await host.store().catch((error: unknown) => report("warning", messageOf(error)));
}
