import { homedir } from "node:os";
import { resolve } from "node:path";
import { type ParseArgsConfig, parseArgs } from "node:util";
import type { ServerEnvironment } from "./environment.ts";

/** Parses a server's arguments. A mistake is reported with `usage`, which shows the right form. */
export function readOptions<const Config extends ParseArgsConfig>(
  usage: string,
  config: Config,
): ReturnType<typeof parseArgs<Config>> {
  try {
    return parseArgs(config);
  } catch (error) {
    const [cause] = (error as Error).message.split(/\.(?:\s|$)/);
    const [, option, value] = /^Unknown option '(--[\w-]+) +(.+)'$/.exec(cause ?? "") ?? [];
    const advice = option ? ` An option and its value are two items of \`args\`: [${option}, ${value}].` : "";
    throw new Error(`${cause}.${advice} Usage: ${usage}`);
  }
}

/** The value of an option that names a web service: its whole endpoint, or only its host. */
export function serviceUrl(option: string, value: string, usualPath: string): URL {
  if (!/^https?:\/\//i.test(value) || !URL.canParse(value)) {
    throw new Error(`${option} must be an http:// or https:// URL, not "${value}".`);
  }
  const url = new URL(value);
  if (url.pathname === "/") url.pathname = usualPath;
  return url;
}

/** The absolute form of a path in a server's arguments, where no shell has expanded `~`. */
export function absolutePath({ cwd, env }: Pick<ServerEnvironment, "cwd" | "env">, path: string): string {
  return resolve(
    cwd,
    path.replace(/^~(?=$|[\\/])/, () => env.HOME ?? homedir()),
  );
}
