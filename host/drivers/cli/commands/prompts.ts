import type { Command } from "commander";
import { didYouMean } from "../../../base/did-you-mean.ts";
import { UsageError } from "../../../base/errors.ts";
import type { Prompt } from "../../../core/server.ts";
import { commandLine } from "../command-line.ts";
import { openConfig } from "../open-config.ts";
import { addListingFlags, askServer, gather, type ListingFlags, printItems, printParts } from "../server-listings.ts";
import { chooseServers, withServers } from "../with-servers.ts";

export function define(command: Command): void {
  addListingFlags(command)
    .argument("[name]", "print this one")
    .argument("[key=value...]", "its arguments")
    .action(showPrompts);
}

async function showPrompts(
  only: string | undefined,
  name: string | undefined,
  pairs: string[],
  options: ListingFlags,
): Promise<void> {
  const args = Object.fromEntries(pairs.map(parsePair));
  const config = await openConfig(options);
  await withServers(config, { only: chooseServers(config, only) }, async (servers, mask) => {
    const output = { json: options.json, mask, kind: "prompts", servers };
    const [server] = servers;
    if (name === undefined || !server) {
      return printItems(await gather(servers, (each) => each.prompts()), describe, output);
    }
    const prompts = await askServer(server, () => server.prompts());
    if (prompts) checkRequest(server.name, prompts, name, args, options);
    printParts(prompts && (await askServer(server, () => server.getPrompt(name, args))), output);
  });
}

function parsePair(pair: string): [string, string] {
  const equals = pair.indexOf("=");
  if (equals < 1) throw new UsageError(`Expected an argument as key=value, not "${pair}".`);
  return [pair.slice(0, equals), pair.slice(equals + 1)];
}

function usage(prompt: Prompt): string {
  const args = prompt.arguments.map(({ name, required }) => (required ? `${name}=…` : `[${name}=…]`));
  return [prompt.name, ...args].join(" ");
}

function describe(prompt: Prompt): string {
  return `${usage(prompt)}${prompt.description ? `: ${prompt.description.replace(/\s+/g, " ")}` : ""}`;
}

function checkRequest(
  server: string,
  prompts: Prompt[],
  name: string,
  args: Record<string, string>,
  { config, workspace }: ListingFlags,
): void {
  const command = commandLine(["prompts", server], { config, workspace });
  const prompt = prompts.find((each) => each.name === name);
  if (!prompt) {
    const names = prompts.map((each) => each.name);
    const hint = didYouMean(name, names);
    throw new UsageError(`Server "${server}" has no prompt "${name}".${hint} To list them, run: ${command}`);
  }
  const missing = prompt.arguments.find((each) => each.required && !Object.hasOwn(args, each.name))?.name;
  const unknown = Object.keys(args).find((key) => !prompt.arguments.some((each) => each.name === key));
  if (missing === undefined && unknown === undefined) return;
  const fault = unknown === undefined ? `needs the argument "${missing}"` : `has no argument "${unknown}"`;
  throw new UsageError(`The prompt "${name}" ${fault}. Run: ${command} ${usage(prompt)}`);
}
