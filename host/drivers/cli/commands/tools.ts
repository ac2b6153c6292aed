import { type Command, Option } from "commander";
import { oneLine } from "../../../base/clip.ts";
import { fieldsOf } from "../../../base/data.ts";
import { didYouMean } from "../../../base/did-you-mean.ts";
import { UsageError } from "../../../base/errors.ts";
import { stringifyJson } from "../../../base/json.ts";
import { maskValue } from "../../../base/secrets.ts";
import { MODES, type Mode } from "../../../core/mode.ts";
import { toolTokens } from "../../../core/tokens.ts";
import type { Tool } from "../../../core/tool.ts";
import { toolVerdictsIn } from "../../../gate/rules/tool-in-mode.ts";
import type { Host } from "../../../runtime/api.ts";
import { chooseMode } from "../../../runtime/run-settings.ts";
import { addConfigFlag } from "../run/flags.ts";
import { suggestSearchModel } from "../search-hint.ts";
import { table } from "../table.ts";
import { print, report } from "../terminal.ts";
import { withTools } from "../with-host.ts";

interface Options {
  config?: string;
  search?: string;
  readOnly?: boolean;
  mode?: Mode;
  json?: boolean;
}

type Catalog = Awaited<ReturnType<Host["catalog"]>>;
type Row = ReturnType<typeof rowOf>;

const SUMMARY_BYTES = 60;
const ARGUMENT_BYTES = 100;
const PROGRESS_INTERVAL_MS = 3000;

export function define(command: Command): void {
  addConfigFlag(command)
    .argument("[names...]", "only these servers or tools, with their arguments")
    .option("--search <text>", "only what the model's find_tools would find, best first")
    .option("--read-only", "give the verdicts of a read-only run")
    .addOption(new Option("--mode <mode>", "give the verdicts of this mode, in place of the config's").choices(MODES))
    .option("--json", "print JSON, with each tool's description and schema")
    .action((names: string[], options: Options) =>
      withTools(options, (host, interrupt) => listTools(host, names, options, interrupt)),
    );
}

async function listTools(
  host: Host,
  names: string[],
  { search, readOnly, mode, json }: Options,
  interrupt: AbortSignal,
): Promise<void> {
  const catalog = await host.catalog({ readOnly });
  const named = toolsNamed(names, host, [...catalog.tools.values()]);
  const tools = search === undefined ? named : await find(host, named, catalog, search, interrupt);
  if (interrupt.aborted) return;
  const rows = maskValue(
    tools.map((tool) => rowOf(tool, catalog)),
    host.mask,
  );
  const verdictOf = toolVerdictsIn(chooseMode(host.config, { mode }), host.config, catalog.toolVerdict);
  // A tool that only the mode refuses is still sent, so the tokens are added up by the rules' verdicts.
  const inMode = tools.map((tool, index) => ({ ...(rows[index] as Row), verdict: verdictOf(tool) }));
  if (json) print(stringifyJson(inMode, null, 2));
  else if (named.length === 0) report("info", `There are no tools from ${names.join(" or ")}.`);
  else if (rows.length === 0) report("info", "No tool matches. Try other words, or leave out --search to see all.");
  else if (names.length > 0) print(argumentTable(inMode));
  else print(search === undefined ? `${toolTable(inMode)}\n\n${serverTable(rows)}` : toolTable(inMode));
  if (!json && search === undefined && names.length === 0 && catalog.deferred.size > 0) suggestSearchModel(host.config);
}

/** The tools of these servers and of these names, or with no name all of them. */
function toolsNamed(names: string[], { servers }: Host, tools: Tool[]): Tool[] {
  const namesOf = ({ name, origin }: Tool) => [name, ...(origin ? [origin.server, origin.name] : [])];
  const declared = servers.map(({ name }) => name);
  const known = [...declared, ...tools.flatMap(namesOf)];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const advice = didYouMean(unknown, known) || ` The config has: ${declared.join(", ") || "none"}.`;
    throw new UsageError(`There is no server or tool "${unknown}".${advice} To find tools by words, use --search.`);
  }
  return names.length > 0 ? tools.filter((tool) => namesOf(tool).some((name) => names.includes(name))) : tools;
}

/** It waits for the search's model and its index, so that runs find both ready. */
async function find(
  host: Host,
  tools: Tool[],
  { toolVerdict }: Catalog,
  query: string,
  signal: AbortSignal,
): Promise<Tool[]> {
  const { createSearch } = await import("../../../adapters/tools/search/index.ts");
  const search = createSearch(
    tools.filter((tool) => toolVerdict(tool) !== "deny"),
    host.ranker(),
  );
  let toldAt = Date.now();
  function onProgress(text: string): void {
    if (Date.now() - toldAt < PROGRESS_INTERVAL_MS) return;
    toldAt = Date.now();
    report("info", `  ${text}`);
  }
  host.listen((event) => event.type === "notice" && report("info", event.text));
  return (await search(query, { signal, patient: true, onProgress })).matches;
}

export function rowOf(tool: Tool, { toolVerdict, labelsOf, deferred }: Catalog) {
  const { name, origin, readOnly, description, inputSchema } = tool;
  return {
    name,
    server: origin?.server ?? null,
    tool: origin?.name ?? name,
    verdict: toolVerdict(tool),
    labels: labelsOf(tool),
    readOnly,
    deferred: deferred.has(name),
    tokens: toolTokens(tool),
    description,
    inputSchema,
  };
}

export function toolTable(rows: Row[]): string {
  const cells = rows.map((row) => [
    row.name,
    row.verdict,
    row.labels.join(","),
    row.tokens,
    oneLine(row.description, SUMMARY_BYTES),
  ]);
  return table(["TOOL", "VERDICT", "LABELS", "TOKENS", "DESCRIPTION"], cells);
}

function argumentTable(rows: Row[]): string {
  const cells = rows.map((row) => [
    row.name,
    row.verdict,
    row.labels.join(","),
    oneLine(Object.keys(fieldsOf(row.inputSchema.properties)).join(", "), ARGUMENT_BYTES),
    oneLine(row.description, SUMMARY_BYTES),
  ]);
  return table(["TOOL", "VERDICT", "LABELS", "ARGUMENTS", "DESCRIPTION"], cells);
}

function serverTable(rows: Row[]): string {
  const visible = rows.filter((row) => row.verdict !== "deny");
  const total = (some: Row[]) => some.reduce((sum, row) => sum + row.tokens, 0);
  const cells = [...new Set(rows.map((row) => row.server))].map((server) => {
    const own = visible.filter((row) => row.server === server);
    return [server ?? "(maitre)", own.length, total(own), own[0]?.deferred ? "deferred: found by search" : ""];
  });
  const sent = total(visible.filter((row) => !row.deferred));
  const summary = `Each request carries about ${sent} tokens of definitions. Tools that the rules deny are not counted.`;
  return `${table(["SERVER", "TOOLS", "TOKENS", ""], cells)}\n\n${summary}`;
}
