import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Config, ServerConfig } from "../../../../config/types.ts";
import { createHider } from "../../../../servers/filesystem/hide.ts";
import { absolutePath } from "../../../../servers/options.ts";
import { attempt } from "../../../base/errors.ts";
import { realPath } from "../../../base/paths.ts";

const MAX_ENTRIES = 100_000;
const NOT_SEARCHED = new Set([".git", "node_modules"]);

type Test = (path: string) => boolean;

/** A hider keeps its compiled globs, and looks only at links again. */
const hiders = new WeakMap<ServerConfig, (() => Test) | undefined>();

function hiderOf({ transport }: ServerConfig, { env, folder }: Config): (() => Test) | undefined {
  if (transport.type !== "builtin" || transport.builtin !== "filesystem") return undefined;
  const { args, cwd } = transport;
  const options = { hide: { type: "string", multiple: true } } as const;
  const { values, positionals } = parseArgs({ args, options, strict: false });
  if (!values.hide) return undefined;
  const bases = [cwd, folder, ...positionals].map((path) => realPath(absolutePath({ cwd, env }, path)));
  return createHider({ cwd, env }, values.hide.map(String), bases);
}

/** A test for the absolute paths that the config's filesystem servers `--hide`, or that `only` does, if any are hidden. */
export function hiddenTest(config: Config, only?: ServerConfig): Test | undefined {
  const tests = (only ? [only] : config.servers).flatMap((server) => {
    if (!hiders.has(server)) hiders.set(server, hiderOf(server, config));
    return hiders.get(server)?.() ?? [];
  });
  return tests.length > 0 ? (path) => tests.some((test) => test(path)) : undefined;
}

/** Those of the workspace's files and folders that are hidden so, the shallowest first. A sandbox takes no patterns. */
export function findHidden(config: Config): string[] {
  const isHidden = hiddenTest(config);
  if (!isHidden) return [];
  const found: string[] = [];
  const folders = [realPath(config.workspace)];
  let seen = 0;
  for (const folder of folders) {
    for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (++seen > MAX_ENTRIES) return found;
      const path = join(folder, entry.name);
      if (isHidden(path)) found.push(path);
      else if (entry.isDirectory() && !NOT_SEARCHED.has(entry.name)) folders.push(path);
    }
  }
  return found;
}
