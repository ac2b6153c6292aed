/** For programs that are not the project's own: they are installed outside it, and run with no network. */
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** The arguments of `unshare` that put the command after them where only loopback exists. */
export const LOOPBACK_ONLY = [
  ...["--net", "--map-root-user"],
  ...["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"],
];

/** Installs NAME@VERSION from npm, once, and gives its folder. */
export function installed(spec) {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const prefix = join(cache, "maitre-checks", spec.replace(/\W+/g, "-"));
  const finished = join(prefix, "installed");
  if (!existsSync(finished)) {
    mkdirSync(prefix, { recursive: true });
    const quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    execFileSync("npm", ["install", "--prefix", prefix, ...quietly, spec], { stdio: "inherit" });
    writeFileSync(finished, "");
  }
  return join(prefix, "node_modules", spec.slice(0, spec.lastIndexOf("@")));
}
