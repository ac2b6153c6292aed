import { Argument, type Command } from "commander";
import { formatModel } from "../../../../config/model.ts";
import { PROVIDERS } from "../../../../config/providers.ts";
import { findModels, type HostedProvider } from "../../../adapters/models/available.ts";
import { TABLE_DATE } from "../../../adapters/models/catalog/table.ts";
import { createSystem } from "../../../adapters/system/index.ts";
import { formatTokens } from "../../describe.ts";
import { commandLine } from "../command-line.ts";
import { openConfig } from "../open-config.ts";
import { addConfigFlag } from "../run/flags.ts";
import { table } from "../table.ts";
import { print } from "../terminal.ts";

interface Options {
  config?: string;
  all?: boolean;
  json?: boolean;
}

const SIGN_INS: Record<string, string> = {
  bedrock: "set AWS_REGION, and AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK",
  vertex: "set ANTHROPIC_VERTEX_PROJECT_ID and CLOUD_ML_REGION, and sign in with gcloud",
};

export function define(command: Command): void {
  const hosted = Object.entries(PROVIDERS).flatMap(([name, row]) => ("url" in row && !row.local ? name : []));
  addConfigFlag(command)
    .addArgument(new Argument("[provider]", "only this provider's, with or without credentials").choices(hosted))
    .option("--all", "also those of providers without credentials")
    .option("--json", "print JSON")
    .action(listModels);
}

async function listModels(wanted: string | undefined, options: Options): Promise<void> {
  const config = await openConfig(options);
  const system = createSystem(config.env);
  const found = await findModels(config, system).finally(system.close);
  const hosted = found.hosted.filter(({ provider }) => !wanted || provider === wanted);
  const shown = hosted.filter(({ hasCredentials }) => hasCredentials || options.all || wanted);
  const keyless = wanted ? [] : found.keyless;
  const current = formatModel(config.model);
  if (options.json) {
    const listing = { date: TABLE_DATE, current, providers: shown, keyless: keyless.map(({ value }) => value) };
    return print(JSON.stringify(listing, null, 2));
  }
  const lacking = hosted.filter(({ hasCredentials }) => !hasCredentials);
  const sections = [
    shown.length > 0 && modelTable(shown),
    section(
      "These need no key:",
      keyless.map(({ label }) => label),
    ),
    section(
      `No credentials were found for these${lacking.some((one) => !shown.includes(one)) ? " (--all lists their models)" : ""}:`,
      lacking.map(({ provider, keyVariable }) => `${provider}: ${SIGN_INS[provider] ?? `set ${keyVariable}`}`),
    ),
    `The config's model is ${current}. To try one: ${commandLine(["check"], { config: options.config, model: "PROVIDER/NAME" })}`,
  ];
  print(sections.filter(Boolean).join("\n\n"));
}

function section(title: string, lines: string[]): string {
  return lines.length > 0 ? [title, ...lines].join("\n  ") : "";
}

function modelTable(providers: HostedProvider[]): string {
  const rows = providers
    .flatMap(({ models }) => models)
    .map(({ id, window, price, longPrompt, efforts, thinksOnBudget }) => [
      id,
      formatTokens(window),
      price.input,
      price.cacheRead,
      price.output,
      thinksOnBudget ? "any, as a budget" : efforts.join(" "),
      longPrompt ? formatTokens(longPrompt.above) : "",
    ]);
  const heading = ["MODEL", "WINDOW", "IN", "CACHED", "OUT", "EFFORT", "DEARER OVER"];
  return `${table(heading, rows)}\n\nPrices are US dollars per million tokens, as of ${TABLE_DATE}.`;
}
