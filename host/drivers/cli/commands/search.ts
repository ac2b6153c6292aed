import type { Command } from "commander";
import { createSystem } from "../../../adapters/system/index.ts";
import { oneLine } from "../../../base/clip.ts";
import { fieldsOf, listOf } from "../../../base/data.ts";
import { escapeControls } from "../../../base/escape-controls.ts";
import { type Listed, searchRegistry } from "../../install/registry/client.ts";
import { positiveInteger } from "../run/flags.ts";
import { table } from "../table.ts";
import { print, report } from "../terminal.ts";

function rowOf({ server, status }: Listed) {
  const kinds = listOf(server.packages).map((item) =>
    String(fieldsOf(item).registryType ?? fieldsOf(item).registry_type),
  );
  const via = [...new Set(kinds), ...(listOf(server.remotes).length > 0 ? ["remote"] : [])];
  return {
    name: String(server.name),
    version: String(server.version),
    via,
    status,
    description: String(server.description ?? ""),
  };
}

async function search(words: string[], options: { limit: number; json?: boolean }): Promise<void> {
  const system = createSystem(process.env);
  const network = { fetch: system.fetch, signal: new AbortController().signal };
  const rows: ReturnType<typeof rowOf>[] = [];
  try {
    for await (const listed of searchRegistry(words.join(" ").trim().split(/\s+/), network)) {
      if (rows.length === options.limit) {
        report("info", `There are more than these ${rows.length}. Add a word, or raise --limit.`);
        break;
      }
      rows.push(rowOf(listed));
    }
  } finally {
    await system.close();
  }
  if (options.json) return print(JSON.stringify(rows, null, 2));
  if (rows.length === 0) return report("info", "No server matches. The first word must be a part of its name.");
  const cells = rows.map(({ name, version, via, status, description }) => [
    oneLine(name, 200),
    oneLine(version, 30),
    oneLine(via.join(), 40),
    oneLine(status === "active" ? description : `(${status}) ${description}`, 80),
  ]);
  print(escapeControls(table(["NAME", "VERSION", "VIA", "DESCRIPTION"], cells)));
}

export function define(command: Command): void {
  command
    .argument("<words...>", "a part of the name, and then words of the name or the description")
    .option("--limit <count>", "the most servers to list", positiveInteger, 100)
    .option("--json", "print JSON")
    .action(search);
}
