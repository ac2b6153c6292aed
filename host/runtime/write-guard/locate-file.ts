import { parseArgs } from "node:util";
import type { Config, ServerConfig } from "../../../config/types.ts";
import type { ServerEnvironment } from "../../../servers/environment.ts";
import { type AllowedRoots, createAllowedRoots } from "../../../servers/filesystem/allowed-roots.ts";
import { isWithin } from "../../base/paths.ts";
import { pathBaseOf, targetsOf } from "../../gate/rules/path-resolution.ts";
import { builtinOf } from "../../gate/rules/tool-policy.ts";

/** What a bundled filesystem server may reach. Any other server has none. */
export function allowedRootsOf(server: ServerConfig, config: Config): AllowedRoots | undefined {
  const { transport } = server;
  if (transport.type !== "builtin" || builtinOf(server) !== "filesystem") return undefined;
  const options = { hide: { type: "string", multiple: true } } as const;
  const { values, positionals } = parseArgs({ args: transport.args, options, allowPositionals: true });
  const place = pathBaseOf(server, config);
  const roots = (positionals.length > 0 ? positionals : ["."]).flatMap((root) => targetsOf(root, place));
  return createAllowedRoots(
    { cwd: transport.cwd, env: config.env, configFolder: config.folder } as ServerEnvironment,
    roots,
    values.hide ?? [],
  );
}

/** The file that the server would take a path to mean, unless that is unclear or the server cannot see it. */
export function locate(spelling: string, server: ServerConfig, config: Config): string | undefined {
  const roots = allowedRootsOf(server, config);
  if (roots) return roots.target(spelling);
  const place = pathBaseOf(server, config);
  const paths = new Set([place.folder, ...place.given].flatMap((folder) => targetsOf(spelling, place, folder)));
  const [path] = paths;
  if (place.remote || !path || paths.size > 1) return undefined;
  const hidden = server.sandbox?.hide.flatMap((folder) => targetsOf(folder, place)) ?? [];
  return hidden.some((folder) => isWithin(folder, path)) ? undefined : path;
}
