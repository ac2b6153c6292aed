import { readdir } from "node:fs/promises";
import { type AutocompleteItem, type AutocompleteProvider, fuzzyFilter } from "@earendil-works/pi-tui";
import { expandHome, kindAt } from "../../../../config/paths.ts";
import type { Host } from "../../../runtime/api.ts";
import { safeLine } from "../screen/text.ts";
import { LINE_RANGE, listFiles } from "./excerpts.ts";
import { meaningsOf } from "./typed-path.ts";

const MAX_ITEMS = 50;
const FRESH_MS = 10_000;
/** A slow server must not hold up the files. */
const PATIENCE_MS = 500;

/** The `/command` or `@mention` that ends at the cursor. */
function wordAt(lines: string[], row: number, column: number): string | undefined {
  const before = lines[row]?.slice(0, column) ?? "";
  return row === 0 && /^\/[^\s/]*$/.test(before) ? before : /(?<![\w.@/])@("[^"]*|[^\s"]*)$/.exec(before)?.[0];
}

export function createCompleter(
  host: Host,
  commands: (typed: string) => Promise<AutocompleteItem[]>,
): AutocompleteProvider {
  let cache: { at: number; names: Promise<string[]> } | undefined;

  async function mentions(query: string): Promise<AutocompleteItem[]> {
    if (meaningsOf(query.replace(LINE_RANGE, ""), host.config).some((path) => kindAt(path) === "file")) return [];
    if (!cache || Date.now() - cache.at > FRESH_MS) cache = { at: Date.now(), names: everyName(host) };
    const [near, all] = await Promise.all([neighbours(query, host), cache.names]);
    if (all.includes(query)) return [];
    const names = new Set([
      ...near,
      ...(query === "" ? all.filter((name) => name.includes(":")) : fuzzyFilter(all, query, String)),
    ]);
    return [...names]
      .filter((name) => name === safeLine(name))
      .slice(0, MAX_ITEMS)
      .map((name) => ({ label: name, value: spell(name) }));
  }

  return {
    triggerCharacters: ["@"],
    async getSuggestions(lines, row, column) {
      const word = wordAt(lines, row, column);
      if (!word) return null;
      const items = word.startsWith("/") ? await commands(word) : await mentions(word.replace(/^@"?/, ""));
      return { items, prefix: word };
    },
    applyCompletion(lines, row, column, { value }, prefix) {
      // Fast typing can outrun the list, whose choice is then for a word that is no longer there.
      const word = wordAt(lines, row, column);
      if (word !== prefix) return { lines, cursorLine: row, cursorCol: column };
      const line = lines[row] ?? "";
      const start = line.slice(0, column - word.length) + value;
      return { lines: lines.with(row, start + line.slice(column)), cursorLine: row, cursorCol: start.length };
    },
  };
}

/** A folder is left open, so that typing can go on inside it. */
function spell(name: string): string {
  const quote = /\s/.test(name) ? '"' : "";
  return name.endsWith("/") ? `@${quote}${name}` : `@${quote}${name}${quote} `;
}

async function neighbours(query: string, { config }: Host): Promise<string[]> {
  const folder = query.slice(0, query.lastIndexOf("/") + 1);
  const entries = await readdir(expandHome(folder || ".", config.env), { withFileTypes: true }).catch(() => []);
  return entries
    .filter(({ name }) => !name.startsWith(".") || query.startsWith(`${folder}.`))
    .map((entry) => folder + entry.name + (entry.isDirectory() ? "/" : ""))
    .filter((name) => name.toLowerCase().startsWith(query.toLowerCase()));
}

/** The workspace's files that git would not ignore, as many as are found quickly, and the running servers' resources. */
async function everyName({ servers, config }: Host): Promise<string[]> {
  const resources = servers
    .filter((server) => server.status().status === "ready")
    .map(async (server) => (await listIfQuick(server.resources())).map(({ uri }) => `${server.name}:${uri}`));
  const files = listFiles(config.workspace, 2 * PATIENCE_MS).then(
    ({ files }) => files,
    () => [],
  );
  return (await Promise.all([files, ...resources])).flat();
}

/** A server's list, or an empty one if it fails or is slow. */
export function listIfQuick<Item>(list: Promise<Item[]>): Promise<Item[]> {
  const late = new Promise<Item[]>((resolve) => setTimeout(resolve, PATIENCE_MS, []).unref());
  return Promise.race([list.catch(() => []), late]);
}
