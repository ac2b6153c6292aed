import { dirname, join, resolve } from "node:path";
import { fieldsOf, mapValues } from "../host/base/data.ts";
import { UsageError } from "../host/base/errors.ts";
import { withSearchPath } from "../host/base/search-path.ts";
import { createMask } from "../host/base/secrets.ts";
import { configIn } from "./find.ts";
import { findLayers, type Layer, lockFileOf } from "./layers/find.ts";
import { type MergedServer, mergeServers } from "./layers/merge-servers.ts";
import { mergeSettings } from "./layers/merge-settings.ts";
import type { Merged, Stack } from "./layers/merged.ts";
import { findOrigins } from "./layers/origins.ts";
import { findOwnFiles } from "./own-files.ts";
import { userConfigFolder } from "./paths.ts";
import { createContext, type ReadContext } from "./read/context.ts";
import { readDotenv } from "./read/dotenv.ts";
import { splitConfig } from "./read/outline.ts";
import { readServer } from "./read/server.ts";
import { readSettings } from "./read/settings.ts";
import { expandVariables } from "./read/variables.ts";
import type { ConfigInput } from "./schema/config.ts";
import { findSecrets } from "./secrets.ts";
import type { Config, Env } from "./types.ts";
import { takeTokens } from "./users.ts";

export type { ConfigInput };

export interface LoadOptions {
  workspace: string;
  env: Env;
  /** Lay the file over the user's own config, as for one that was found and not named. */
  withUser?: boolean;
}

/** Reads a config file, its other layers and its `.env`. Throws one `UsageError` that lists all that is wrong. */
export async function loadConfig(file: string, options: LoadOptions): Promise<Config> {
  const path = resolve(options.workspace, file);
  return readConfig(findLayers(path, options), options, path);
}

/** Reads a config given as data. Its paths are relative to the workspace, and no `.env` is read. */
export async function configFromObject(input: ConfigInput, { workspace, env }: LoadOptions): Promise<Config> {
  if (input?.extends) throw new UsageError("extends: Only a config file can extend another. Give the path of one.");
  return readConfig([{ data: input, role: "project" }], { workspace, env });
}

async function readConfig(layers: Layer[], options: LoadOptions, file?: string): Promise<Config> {
  const { withUser = false } = options;
  const workspace = resolve(options.workspace);
  const folder = file ? dirname(file) : workspace;
  const usersFolder = userConfigFolder(options.env);
  const isUsers = layers.some(({ role }) => role === "user") && configIn(usersFolder) !== undefined;
  const envFolders = [...(isUsers ? [usersFolder] : []), ...(file ? [folder] : [])];
  const dotenvs = envFolders.map(readDotenv);
  const userEnv = withSearchPath(options.env);
  const env = layOver(Object.assign({}, ...dotenvs), userEnv);
  const usersEnv = isUsers ? layOver(dotenvs[0] ?? {}, userEnv) : env;
  const root = createContext(wholeOf(layers.at(-1) as Layer), { workspace, env, usersEnv });

  const { settings, servers } = await mergeLayers(layers, root);
  const fields = readSettings(fieldsOf(settings.value), { ...root.at(settings), env });
  const config = {
    file,
    layers: layers.flatMap(({ source }) => source?.file ?? []),
    withUser,
    origins: findOrigins(settings, servers),
    envFiles: envFolders.map((each) => join(each, ".env")),
    folder,
    workspace,
    env,
    userEnv,
    ...fields,
    servers: servers.flatMap(({ name, merged }) => readServer(name, root.at(merged)) ?? []),
    lockFile: file && lockFileOf(file),
  };
  for (const hook of Object.values(config.hooks).flat()) hook.match &&= underAllNames(hook.match, servers);
  const secrets = findSecrets(config, [...root.variables, ...dotenvs.flatMap((dotenv) => Object.entries(dotenv))]);
  try {
    const warnings = root.problems.settle().map(createMask(secrets));
    return takeTokens({ ...config, ownFiles: findOwnFiles(config, root.instructionFiles), secrets, warnings });
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(createMask(secrets)(error.message)) : error;
  }
}

function layOver(dotenv: Env, given: Env): Env {
  return { ...dotenv, ...mapValues(given, (value, name) => value ?? dotenv[name]) };
}

function wholeOf(layer: Layer): Merged {
  return { layer, path: [], value: layer.data };
}

async function mergeLayers(layers: Layer[], root: ReadContext): Promise<{ settings: Merged; servers: MergedServer[] }> {
  const settings: Stack = [];
  const servers = new Map<string, Stack>();
  for (const layer of layers) {
    const split = await splitConfig(layer.data, root.at(wholeOf(layer)).problems);
    const { $schema, extends: _, ...value } = split.settings;
    settings.push({ layer, path: [], value });
    for (const { name, ...entry } of split.servers)
      servers.set(name, [...(servers.get(name) ?? []), { layer, ...entry }]);
  }
  const expand = (written: Merged) => expandVariables(written.value, root.at(written)).value;
  return { settings: mergeSettings(settings), servers: mergeServers(servers, expand, root) };
}

/** A hook on a bundled server, like a rule, holds for it under the name that another layer gives it. */
function underAllNames(glob: string, servers: MergedServer[]): string {
  return glob.replace(/[\w-]+?(?=__)/g, (written) => {
    const heirs = servers.filter(({ name, entries }) => name !== written && entries.some(([from]) => from === written));
    return heirs.length > 0 ? `{${[written, ...heirs.map(({ name }) => name)].join()}}` : written;
  });
}
