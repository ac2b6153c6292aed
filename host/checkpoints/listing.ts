import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitFolder, outputOf, runGit, type Site, splitNames, TooLarge, toText } from "./git.ts";

const MAX_FILES = 50_000;

/** Paths from the workspace, as byte strings. An ignored folder is one path that ends with a slash. */
export interface Listing {
  paths: string[];
  ignored: string[];
}

/** Lists the files as the user's own git sees them, those of nested repositories too. It only reads. */
export async function listFiles(site: Site): Promise<Listing> {
  const listing: Listing = { paths: [], ignored: [] };
  let seen = 0;
  function watch(chunk: string): void {
    seen += splitNames(chunk).length;
    if (seen > MAX_FILES) throw new TooLarge(`the workspace has over ${MAX_FILES.toLocaleString("en")} files`);
  }

  const folders = [""];
  for (const prefix of folders) {
    const list = await listerFor(site, join(site.workspace, toText(prefix)));
    const [found, ignored] = await Promise.all([
      list(["--cached", "--stage"]).then(async (tracked) => [
        ...tracked.map(trackedPath),
        ...(await list(["--others"], watch)),
      ]),
      list(["--others", "--ignored", "--directory"]),
    ]);
    for (const path of ignored) listing.ignored.push(prefix + path);
    for (const path of new Set(found)) {
      if (!path.endsWith("/")) listing.paths.push(prefix + path);
      else if (path !== "./" && existsSync(join(site.workspace, toText(prefix + path), ".git")))
        folders.push(prefix + path);
    }
    seen = listing.paths.length;
    watch("");
  }
  return listing;
}

/** A submodule gets the slash with which git lists any other nested repository. */
function trackedPath(line: string): string {
  const path = line.slice(line.indexOf("\t") + 1);
  return line.startsWith("160000") && !path.endsWith("/") ? `${path}/` : path;
}

/** Only a folder's own repository knows all that it ignores. Without one, the .gitignore files decide. */
async function listerFor(site: Site, cwd: string) {
  const { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = site.env;
  // A repository's config may name programs, to watch files or to fetch objects. None is let run.
  const user = { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_OPTIONAL_LOCKS: "0", GIT_ALLOW_PROTOCOL: "" };
  const inert = ["-c", "core.fsmonitor="];
  const { code } = await runGit(site, [...inert, "check-ignore", "--quiet", "."], { cwd, env: user });
  const inRepository = code === 1 || (code === 0 && existsSync(join(cwd, ".git")));
  const borrowed = { GIT_DIR: gitFolder(site), GIT_WORK_TREE: cwd, GIT_INDEX_FILE: join(gitFolder(site), "no-index") };
  const env = inRepository ? user : { ...user, ...borrowed };
  return async (which: string[], watch?: (chunk: string) => void) => {
    const args = [...inert, "ls-files", "-z", "--exclude-standard", ...which];
    return splitNames(outputOf(await runGit(site, args, { cwd, env, watch })));
  };
}
