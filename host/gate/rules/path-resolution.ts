import { statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { unescape as decode } from "node:querystring";
import type { Config, ServerConfig } from "../../../config/types.ts";
import { attempt } from "../../base/errors.ts";
import { realPath } from "../../base/paths.ts";

export const MAX_PATH = 4096;
/** Variables by which a server is told where to work. */
const ROOT_VARIABLE = /(^|_)(ROOTS?|ALLOWED|BASE|WORK(SPACE|ING|DIR)?|VAULT|PROJECT)(_|$)/i;

/** Where a server's paths lead. */
export interface PathBase {
  /** What the paths in rules are relative to. */
  workspace: string;
  /** Other folders that the author of a `deny` or an `ask` may have meant its paths from. */
  alsoFrom: string[];
  /** What the paths in calls are relative to. */
  folder: string;
  /** Folders that the server was given, from which it might resolve a relative path instead. */
  given: string[];
  home: string;
  /** Its files are on another machine, so links here say nothing about them. */
  remote: boolean;
}

/** The paths in a server's entry. Which of them are folders is looked up at each call, since that can change. */
const namedPaths = new WeakMap<ServerConfig, string[]>();

export function pathBaseOf(server: ServerConfig | undefined, config: Config): PathBase {
  const { workspace } = config;
  const home = config.env.HOME ?? config.env.USERPROFILE ?? homedir();
  const folders = [...new Set([config.folder, ...config.layers.map((file) => dirname(file))])];
  const place = { workspace, alsoFrom: folders, folder: workspace, given: [], home, remote: false };
  if (!server) return place;
  const { transport } = server;
  if ("url" in transport) return { ...place, remote: true };
  if (transport.type === "builtin") return { ...place, folder: transport.cwd };
  if (!namedPaths.has(server)) {
    const named = [
      ...transport.args.map((arg) => arg.replace(/^--?[\w-]+=/, "")),
      ...Object.entries(transport.env).flatMap(([name, value]) => (ROOT_VARIABLE.test(name) ? value : [])),
      ...server.roots,
    ];
    namedPaths.set(server, [...new Set(named.map((path) => resolve(transport.cwd, path)))]);
  }
  const given = namedPaths.get(server)?.filter(isFolder) ?? [];
  const alsoFrom = given.includes(transport.cwd) ? place.alsoFrom : [...place.alsoFrom, ...given];
  return { ...place, alsoFrom, folder: transport.cwd, given };
}

/**
 * The real paths that a server may take a spelling to mean. Nearly always there is one, but `link/..` is the
 * link's own folder to a program that tidies a path first, and the target's folder to one that does not.
 */
export function targetsOf(spelling: string, place: PathBase, folder = place.folder): string[] {
  const path = expand(spelling, place.home);
  if (place.remote) return [resolve(folder, path)];
  const untidied = isAbsolute(path) ? path : `${folder}${sep}${path}`;
  return [...new Set([realPath(resolve(folder, path)), realPath(untidied)])];
}

/** Where the name itself is, which differs from its target when it is a link. */
export function entryOf(spelling: string, place: PathBase, folder = place.folder): string {
  const path = resolve(folder, expand(spelling, place.home));
  return place.remote ? path : join(realPath(dirname(path)), basename(path));
}

/** All that a spelling could touch, on any reading of it. */
export function reachOf(spelling: string, place: PathBase): string[] {
  const paths = [place.folder, ...place.given].flatMap((folder) => [
    ...targetsOf(spelling, place, folder),
    entryOf(spelling, place, folder),
    // A server that knows nothing of `~` or `file:` takes them for the names of folders.
    ...(/^(~|file:)/i.test(spelling) ? targetsOf(`./${spelling}`, place, folder) : []),
  ]);
  return [...new Set(paths)];
}

function expand(spelling: string, home: string): string {
  const [, filePath] = /^file:(?:\/\/[^/]*)?(\/[^?#]*)/i.exec(spelling) ?? [];
  if (filePath !== undefined) return decode(filePath).replace(/^\/(?=[a-z]:\/)/i, "");
  return spelling.replace(/^~(?=$|[/\\])/, () => home);
}

/** One spelling for names that this system's disks usually do not tell apart. */
export function fold(path: string): string {
  return process.platform === "linux" ? path : path.normalize().toLowerCase();
}

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path, { throwIfNoEntry: false }))?.isDirectory() === true;
}
