import { dirname, resolve } from "node:path";
import picomatch from "picomatch";
import { attempt } from "../../host/base/errors.ts";
import { withSlashes } from "../../host/base/paths.ts";
import type { ServerEnvironment } from "../environment.ts";
import { absolutePath } from "../options.ts";
import { compileGlob } from "./glob.ts";
import { strictRealPath } from "./paths.ts";

type Test = (path: string) => boolean;

/** Case is ignored everywhere, because whether a file system does so can differ from one folder to the next. */
const fold = (path: string) => withSlashes(path).normalize("NFC").toLowerCase();

/**
 * What the globs of `--hide` cover. As in .gitignore, one with no slash matches at any depth, and others are relative
 * to each of `bases`. Each call of the result looks at links afresh, and gives a test for absolute paths.
 */
export function createHider(
  host: Pick<ServerEnvironment, "cwd" | "env">,
  globs: string[],
  bases: string[],
): () => Test {
  const paths = new Set<string>();
  const patterns = new Map<string, Test>();

  /** Hides `glob` inside `start`, whose own name is taken literally. */
  function hide(start: string, glob: string): void {
    if (glob === "" || glob === "**") return void paths.add(fold(start));
    const prefix = fold(start).replace(/\/?$/, "/");
    if (patterns.has(prefix + glob)) return;
    const matches = compileGlob(glob, { nonegate: true, flags: "is" });
    patterns.set(prefix + glob, (path) => path.startsWith(prefix) && matches(path.slice(prefix.length)));
  }

  function hideIn(base: string, glob: string): void {
    const name = glob.replace(/^\*\*\//, "");
    if (name !== glob || !glob.includes("/")) hide(base, `**/${name}`);
    // A name such as "[id].key" or "old (2)" looks like a glob, and may be meant as it stands.
    hide(resolve(base, name), "");
    const { base: start, glob: rest } = picomatch.scan(name, { unescape: true, nonegate: true });
    hide(resolve(base, start), rest);
    // Behind a link is the same secret under another name. It stays hidden, even if the link is then moved.
    hide(targetOf(resolve(base, start)), rest);
  }

  return () => {
    for (const given of globs.flatMap(meanings)) {
      const glob = /^~(\/|$)/.test(given) ? withSlashes(absolutePath(host, given)) : given.replace(/(.)\/+$/, "$1");
      for (const base of new Set(bases)) hideIn(base, glob);
    }
    const tests = [(path: string) => paths.has(path), ...patterns.values()];
    return orAnyFolderAbove((path) => {
      const folded = fold(path);
      return tests.some((test) => test(folded));
    });
  };
}

/** All that a glob may be meant as: "a,b" is also a list, and "/a" also starts at the project's top, as in .gitignore. */
function meanings(glob: string): string[] {
  const listed = /[{([]/.test(glob) ? [] : glob.split(",").map((part) => part.trim());
  const each = [...new Set([glob, ...listed])].filter(Boolean);
  return each.flatMap((one) => (one.startsWith("/") ? [one, `.${one}`] : one));
}

function orAnyFolderAbove(test: Test): Test {
  const folders = new Map<string, boolean>();
  return function holds(path) {
    const parent = dirname(path);
    if (parent === path) return false;
    if (!folders.has(parent)) folders.set(parent, holds(parent));
    return folders.get(parent) || test(path);
  };
}

function targetOf(path: string): string {
  return attempt(() => strictRealPath(path)) ?? path;
}
