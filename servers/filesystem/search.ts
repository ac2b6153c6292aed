import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { withSlashes } from "../../host/base/paths.ts";
import type { ServerEnvironment } from "../environment.ts";
import { unlessMissing } from "../files.ts";
import { listPage } from "../text.ts";
import type { AllowedRoots } from "./allowed-roots.ts";
import { compileGlob } from "./glob.ts";
import { ignoreFlags } from "./ignore.ts";
import { fileAt, missing } from "./inspect.ts";
import { entryAt } from "./paths.ts";
import { ripgrep } from "./ripgrep.ts";

const PAGE_LINES = 200;
const MAX_FILES = 200_000;
const MAX_LINES = 20_000;
const MAX_PATTERN = 10_000;
const MAX_SKIPPED = 5;
const STOPPED = "\n[The search stopped early, as it was too wide. Narrow its path or pattern.]";
/** Said whether or not such a file matches, which would give its text away to a series of patterns. */
const RULED_OUT = "\n[Files that the user's rules deny, or ask about before they are read, were not searched.]";
const NAMES_ONLY = "This looks at names only: to search the text in files, use grep.";
const IGNORED = "To search what git ignores, give that file or folder as path.";

interface Search {
  pattern: string;
  path: string;
  offset: number;
}

export async function glob(
  host: ServerEnvironment,
  scope: AllowedRoots,
  { pattern, path, offset }: Search,
  signal: AbortSignal,
) {
  const { where, wanted } = await selection(host, scope, path, pattern, signal);
  const files: string[] = [];
  const skipped = listSkipped(scope, wanted);
  const take = (file: string) => {
    if (wanted(file)) files.push(scope.show(file));
    return files.length < MAX_FILES;
  };
  const complete = await ripgrep(host, ["--files", ...where], signal, take, skipped.add);
  const found =
    files.length > 0 ? listPage(files.sort(), offset, PAGE_LINES) : `No files match. ${NAMES_ONLY} ${IGNORED}`;
  return found + (complete ? "" : STOPPED) + skipped.note();
}

export async function grep(
  host: ServerEnvironment,
  scope: AllowedRoots,
  search: Search & { glob?: string; context: number },
  signal: AbortSignal,
) {
  const { where, wanted } = await selection(host, scope, search.path, search.glob, signal);
  const format = ["--null", "--with-filename", "--line-number", "--max-columns=400", "--max-columns-preview"];
  const query = ["--engine=auto", "--crlf", `--context=${search.context}`, `--regexp=${limited(search.pattern)}`];
  // Otherwise a pattern that spans lines would silently match nothing.
  if (/\n|(?<!\\)\\n/.test(search.pattern)) query.push("--multiline");
  const isRuledOut = await host.unsearchable?.();
  const byFile = new Map<string, string[] | undefined>();
  let total = 0;
  const isSearched = (file: string) => wanted(file) && !isRuledOut?.(file);
  const skipped = listSkipped(scope, isSearched);
  const take = (line: string) => {
    const split = line.indexOf("\0");
    // Separators and remarks on binary files have no NUL.
    if (split === -1) return true;
    const file = line.slice(0, split);
    if (!byFile.has(file)) byFile.set(file, isSearched(file) ? [] : undefined);
    if (byFile.get(file)?.push(line.slice(split + 1).replace(/\r$/, ""))) total++;
    return total < MAX_LINES;
  };
  const complete = await ripgrep(host, [...format, ...query, ...where], signal, take, skipped.add);
  // This gives up at the first file that the glob matches.
  const matchesNone = () => ripgrep(host, ["--files", ...where], signal, (file) => !wanted(file));
  if (total === 0 && complete && search.glob && (await matchesNone())) {
    return `No matches, as no file fits the glob. Write several as *.{ts,js}. ${IGNORED}${skipped.note()}`;
  }
  const lines = [...byFile.keys()].sort().flatMap((file) => {
    const name = scope.show(file);
    return byFile.get(file)?.map((line) => `${name}:${line}`) ?? [];
  });
  const found = total > 0 ? listPage(lines, search.offset, PAGE_LINES) : `No matches in text files. ${IGNORED}`;
  return found + (complete ? "" : STOPPED) + skipped.note() + (isRuledOut ? RULED_OUT : "");
}

/** Gathers what ripgrep gave up on, for a note. A folder counts whatever the glob, as it may hold files that match. */
function listSkipped(scope: AllowedRoots, wanted: (file: string) => boolean) {
  const skipped: string[] = [];
  return {
    add(path: string, why: string): void {
      if (skipped.length > MAX_SKIPPED) return;
      if (entryAt(path)?.isDirectory() ? !scope.isHidden(path) : wanted(path))
        skipped.push(`${scope.show(path)} (${why})`);
    },
    note(): string {
      const more = skipped.length > MAX_SKIPPED ? ", and more" : "";
      return skipped.length > 0 ? `\n[Not searched in full: ${skipped.slice(0, MAX_SKIPPED).join(", ")}${more}.]` : "";
    },
  };
}

function limited(pattern: string): string {
  if (pattern.length <= MAX_PATTERN) return pattern;
  throw new Error(`A pattern has at most ${MAX_PATTERN} characters.`);
}

/**
 * The arguments that tell ripgrep where to look, and the test that each file it names must pass.
 * It follows no link, so those names are real. The glob is not left to it, as there it would override ignore files.
 */
async function selection(
  host: ServerEnvironment,
  scope: AllowedRoots,
  path: string,
  glob: string | undefined,
  signal: AbortSignal,
) {
  const places = scope.searchable(path);
  for (const place of places) {
    const stats = await stat(place).catch(unlessMissing);
    if (!stats) throw missing(path);
    if (!stats.isDirectory()) await fileAt(place, path);
  }
  const matches = glob ? globMatcher(scope, places, limited(glob)) : () => true;
  // A plain ending lets ripgrep leave most files unread.
  const ending = glob?.match(/^[^!]*?(\.\w+)$/)?.[1];
  return {
    where: [
      ...(await ignoreFlags(host, places, signal)),
      ...(ending ? [`--type-add=wanted:*${ending}`, "--type=wanted"] : []),
      "--",
      ...places,
    ],
    wanted: (file: string) => matches(file) && !scope.isHidden(file),
  };
}

/** A glob with no slash is for the name alone. Another is for the path: from where the search starts, as shown, or whole. */
function globMatcher(scope: AllowedRoots, places: string[], glob: string): (file: string) => boolean {
  if (glob.startsWith("!")) {
    const excluded = globMatcher(scope, places, glob.slice(1));
    return (file) => !excluded(file);
  }
  const matches = compileGlob(glob);
  if (!glob.includes("/")) return (file) => matches(basename(file));
  const inside = (file: string) =>
    places
      .filter((place) => file.startsWith(place))
      .map((place) => withSlashes(file.slice(place.length)).replace(/^\//, ""));
  return (file) => [...inside(file), scope.show(file), withSlashes(file)].some((spelling) => matches(spelling));
}
