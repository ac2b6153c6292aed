import { dirname } from "node:path";
import { loadConfig } from "../../../config/load.ts";
import { DEFAULT_EMBEDDER } from "../../../config/model.ts";
import type { Config, Env } from "../../../config/types.ts";
import { readLock } from "../../adapters/mcp/lock/file.ts";
import { areTooMany } from "../../adapters/tools/defer.ts";
import { attempt } from "../../base/errors.ts";
import { stringifyJson } from "../../base/json.ts";
import { textTokens } from "../../core/tokens.ts";
import { report } from "./terminal.ts";

/** For a config that has deferred tools. */
export function suggestSearchModel({ search }: Config): void {
  if (search) return;
  report(
    "info",
    "Deferred tools are found by their words. To find them by meaning too, and in other languages, add " +
      `\`search: { model: local }\` to the config. It downloads a model of ${DEFAULT_EMBEDDER.size} and its engine, once.`,
  );
}

/** Judges by the pinned tools, since an install starts no server but its own. */
export async function suggestSearchForPins(file: string, env: Env): Promise<void> {
  const config = await loadConfig(file, { workspace: dirname(file), env, withUser: true }).catch(() => undefined);
  if (!config) return;
  const lock = attempt(() => readLock(config.lockFile));
  const tools = config.servers.flatMap(({ name, defer }) => (defer && lock?.get(name)?.tools) || []);
  const tokens = textTokens(
    stringifyJson(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))),
  );
  if (config.servers.some(({ defer }) => defer === true) || areTooMany(tools.length, tokens))
    suggestSearchModel(config);
}
