import type { Change } from "./diff.ts";

const CACHE =
  /^(__pycache__|\.(\w+[_-])?cache|\.eslintcache|\.?coverage|htmlcov|\.nyc_output|\.hypothesis|\.[nt]ox|\.(turbo|next|nuxt|vite|gradle|DS_Store))$|\.(py[co]|tsbuildinfo|egg-info)$/;

/** The part of a path that tools make for themselves, and make again when it is missing. */
export function cacheIn(path: string): string | undefined {
  return path.split("/").find((name) => CACHE.test(name));
}

/** A cache of which a copy is kept is a file like any other: git does not ignore it, or a file tool wrote it. */
export function isIgnoredCache({ path, before, after }: Pick<Change, "path" | "before" | "after">): boolean {
  return [before, after].every((entry) => !entry || entry.unstored) && cacheIn(path) !== undefined;
}

/** Such as "__pycache__, .pytest_cache, *.pyc". */
export function nameCaches(paths: string[]): string {
  const kinds = paths.map((path) => cacheIn(path)?.replace(/^.+(?=\.[\w-]+$)/s, "*"));
  return [...new Set(kinds)].sort().join(", ");
}
