import { dirname, isAbsolute, resolve } from "node:path";
import picomatch from "picomatch";
import type { Kit } from "../kit.ts";
import { absolutePath } from "../options.ts";
import { realPath, withSlashes } from "./paths.ts";

/** Case is ignored everywhere, because whether a file system does so can differ from one folder to the next. */
const MATCHING = { dot: true, nonegate: true, flags: "is" };

const plain = (path: string) => withSlashes(path).normalize("NFC");

/**
 * Tells whether an absolute path, or a folder above it, matches a glob of `--hide`.
 * As in .gitignore, a glob with no slash matches at any depth. Others are relative to each of `bases`.
 */
export function hiddenBy(kit: Kit, globs: string[], bases: string[]): (path: string) => boolean {
  const matchers = globs.flatMap((glob) => [...new Set(bases)].flatMap((base) => matchersFor(kit, glob, base)));
  const known = new Map<string, boolean>();
  function isHidden(path: string): boolean {
    const parent = dirname(path);
    if (parent === path) return false;
    if (!known.has(parent)) known.set(parent, isHidden(parent));
    const spelling = plain(path);
    return known.get(parent) || matchers.some((matches) => matches(spelling));
  }
  return isHidden;
}

function matchersFor(kit: Kit, given: string, base: string): ((path: string) => boolean)[] {
  const glob = /^~(\/|$)/.test(given) ? withSlashes(absolutePath(kit, given)) : given.replace(/(.)\/+$/, "$1");
  const anywhere = glob.startsWith("**/") || (!glob.includes("/") && !isAbsolute(glob));
  const name = glob.replace(/^\*\*\//, "");
  const { base: start, glob: rest } = picomatch.scan(name, { unescape: true, nonegate: true });
  const named = resolve(base, start);
  return [
    ...(anywhere ? [below(base, `**/${name}`)] : []),
    below(named, rest),
    // If what the glob names is a link, its target is the same secret under another name.
    below(targetOf(named), rest),
    // A name such as "[id].key" or "old (2)" looks like a glob, and may be meant as it stands.
    below(resolve(base, name), ""),
  ];
}

function targetOf(path: string): string {
  try {
    return realPath(path);
  } catch {
    return path;
  }
}

/** Matches `glob` inside `start`, whose own name is taken literally. An empty glob matches `start` itself. */
function below(start: string, glob: string): (path: string) => boolean {
  const itself = plain(start).toLowerCase();
  if (glob === "" || glob === "**") return (path) => path.toLowerCase() === itself;
  const prefix = plain(start).replace(/\/?$/, "/");
  const folded = prefix.toLowerCase();
  const matches = picomatch(glob.normalize("NFC"), MATCHING);
  return (path) => path.slice(0, prefix.length).toLowerCase() === folded && matches(path.slice(prefix.length));
}
