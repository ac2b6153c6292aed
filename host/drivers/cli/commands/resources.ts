import type { Command } from "commander";
import { describeResource } from "../../../adapters/mcp/resources-and-prompts.ts";
import { UsageError } from "../../../base/errors.ts";
import type { Server } from "../../../core/server.ts";
import { commandLine } from "../command-line.ts";
import { openConfig } from "../open-config.ts";
import { addListingFlags, askServer, gather, type ListingFlags, printItems, printParts } from "../server-listings.ts";
import { chooseServers, withServers } from "../with-servers.ts";

export function define(command: Command): void {
  addListingFlags(command)
    .argument("[uri]", "read this one; the server may be left out if it lists the URI")
    .action(showResources);
}

async function showResources(
  first: string | undefined,
  second: string | undefined,
  options: ListingFlags,
): Promise<void> {
  const config = await openConfig(options);
  const bareUri = second === undefined && first?.includes(":") && !config.servers.some(({ name }) => name === first);
  const [name, uri] = bareUri ? [undefined, first] : [first, second];
  await withServers(config, { only: chooseServers(config, name) }, async (servers, mask) => {
    const output = { json: options.json, mask, kind: "resources", servers };
    if (uri === undefined) {
      return printItems(await gather(servers, (each) => each.resources()), describeResource, output);
    }
    const server = await holderOf(uri, servers, options);
    printParts(await askServer(server, () => server.readResource(uri)), output);
  });
}

async function holderOf(uri: string, servers: readonly Server[], { config, workspace }: ListingFlags): Promise<Server> {
  const listed = servers.length > 1 ? await gather(servers, (server) => server.resources()) : undefined;
  const [holder, other] = servers.filter(
    ({ name }) => listed?.some((item) => item.server === name && item.uri === uri) ?? true,
  );
  if (holder && !other) return holder;
  throw new UsageError(
    `${holder ? "More than one" : "No"} server lists ${uri}. Name one: ${commandLine(["resources", "SERVER", uri], { config, workspace })}`,
  );
}
