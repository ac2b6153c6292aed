import { existsSync, readdirSync } from "node:fs";
import { join, parse, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { attempt } from "../../../base/errors.ts";
import { pathWithin, realPath } from "../../../base/paths.ts";
import { expandBraces } from "../glob.ts";
import { entryOf, fold, MAX_PATH, type PathBase, reachOf, targetsOf } from "../path-resolution.ts";
import { anyOf, type Match, type Reading, unreadable } from "./reading.ts";

/** One name, perhaps with a slash after it. "." and ".." are none, and nor is "*" or "~". */
const BARE_NAME = /^(?!(\.\.?|\*+|~)\/?$)[^/\\!]+\/?$/;
const MAX_NAME = 255;
const MAX_ENTRIES = 50_000;

/** A pattern, as the real folder that it starts from and a glob on what is inside. */
interface Area {
  base: string;
  glob: string;
}

/** `whole` is for a tool that moves or deletes: it acts on a link itself, and on all that a folder holds. */
export function readPath(spelling: string, place: PathBase, whole: boolean): Reading {
  if (spelling.length > MAX_PATH) return unreadable(`it is longer than ${MAX_PATH} characters`);
  // No disk takes such a name, and a glob with several stars would be slow on it.
  if (spelling.split(/[/\\]/).some((name) => name.length > MAX_NAME))
    return unreadable(`it has a name longer than ${MAX_NAME} characters`);
  if (spelling.includes("\0")) return unreadable("it holds a NUL character");
  const from = (folder: string) => [
    ...targetsOf(spelling, place, folder),
    ...(whole ? [entryOf(spelling, place, folder)] : []),
  ];
  const targets = [...new Set([place.folder, ...place.given].flatMap(from))];
  const origins = [...new Set([place.workspace, ...place.alsoFrom])];
  const reach = reachOf(spelling, place);
  return {
    items: targets.map((path) => ({
      coveredBy: (pattern) => areasOf(String(pattern), place).some((area) => matcher(area)(path)),
    })),
    hitBy: (pattern) =>
      anyOf(
        origins
          .flatMap((workspace) => areasMeantBy(String(pattern), { ...place, workspace }))
          .flatMap((area) => reach.map((path) => hits(area, path, place, whole))),
      ),
    exact: targets.map((path) => exactPattern(path, place)),
  };
}

/**
 * In a .gitignore, a name such as ".env" or "*.pem" holds at any depth, and so it does here. And "/secrets" starts at
 * the project's top, as it may here if the machine has no such folder.
 */
function areasMeantBy(pattern: string, place: PathBase): Area[] {
  // As written too, since the name at the top may be a link.
  if (BARE_NAME.test(pattern)) return [pattern, `**/${pattern}`].flatMap((each) => areasOf(each, place));
  const [top] = /^\/[\w.-]+/.exec(pattern) ?? [];
  const mayBeRelative = top !== undefined && !place.remote && !existsSync(top);
  return [pattern, ...(mayBeRelative ? [`.${pattern}`] : [])].flatMap((each) => areasOf(each, place));
}

function hits({ base, glob }: Area, path: string, place: PathBase, whole: boolean): Match {
  // "**/.env" is meant for any folder, also one outside the workspace.
  const anywhere = glob.startsWith("**/") && base === realWorkspace(place) && pathWithin(base, path) === undefined;
  const area = { base: fold(anywhere ? parse(path).root : base), glob: fold(glob) };
  const inArea = matcher(area);
  const matches = (candidate: string) => inArea(fold(candidate));
  if (matches(path) || isInMatchingFolder(area, fold(path), place)) return "yes";
  if (!whole) return "no";
  if (pathWithin(fold(path), fold(base)) !== undefined && (glob === "" || glob === "**")) return "yes";
  const overlaps = anywhere || pathWithin(base, path) !== undefined || pathWithin(path, base) !== undefined;
  return overlaps && !place.remote ? holds(path, matches) : "no";
}

/** A folder stands for all that it holds, unless that takes in the whole workspace, as "." or "/" would. */
function isInMatchingFolder({ base, glob }: Area, path: string, place: PathBase): boolean {
  if (glob.startsWith("!") || glob === "**") return false;
  const inside = matcher({ base, glob: glob === "" ? "**" : `${glob}/**/*` });
  return inside(path) && !inside(fold(realWorkspace(place)));
}

function holds(folder: string, matches: (path: string) => boolean): Match {
  const folders = [folder];
  let seen = 0;
  for (const current of folders) {
    for (const entry of attempt(() => readdirSync(current, { withFileTypes: true })) ?? []) {
      const path = join(current, entry.name);
      if (matches(path)) return "yes";
      if (++seen > MAX_ENTRIES) return "maybe";
      if (entry.isDirectory()) folders.push(path);
    }
  }
  return "no";
}

function areasOf(pattern: string, place: PathBase): Area[] {
  const slashed = sep === "/" ? pattern : pattern.replace(/\\(?![*?[\]{},!])/g, "/");
  return expandBraces(slashed.replace(/\/$/, "/**")).map((alternative) => {
    const names = alternative.replace(/^~(?=$|\/)/, () => escapePath(place.home)).split("/");
    const wild = names.findIndex((name) => /[*?[]|^!|[@+!]\(/.test(name.replace(/\\./gs, "_")));
    const fixed = wild < 0 ? names : [...names.slice(0, wild), "."];
    const base = resolve(place.workspace, fixed.join("/").replace(/\\(.)/gs, "$1"));
    return { base: place.remote ? base : realPath(base), glob: wild < 0 ? "" : names.slice(wild).join("/") };
  });
}

function matcher({ base, glob }: Area): (path: string) => boolean {
  // The "s" flag keeps a line break in a name from slipping past a wildcard.
  const matches = glob === "" ? undefined : picomatch(glob, { dot: true, flags: "s", posix: true });
  return (path) => {
    const way = pathWithin(base, path);
    return way === "" ? glob === "" || glob === "**" : way !== undefined && matches?.(way) === true;
  };
}

function exactPattern(path: string, place: PathBase): string {
  const way = pathWithin(realWorkspace(place), path);
  return way === undefined ? escapePath(path) : escapePath(way).replace(/^~/, "./~") || ".";
}

function escapePath(path: string): string {
  return path.replaceAll(sep, "/").replace(/[\\*?[\]{}!]|(?<=[@+])\(/g, "\\$&");
}

function realWorkspace({ workspace, remote }: PathBase): string {
  return remote ? workspace : realPath(workspace);
}
