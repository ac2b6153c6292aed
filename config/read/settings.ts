import * as z from "zod/mini";
import { mapStrings, mapValues, type Path, withoutEmpty } from "../../host/base/data.ts";
import { messageOf } from "../../host/base/errors.ts";
import { isObject, type JsonObject } from "../../host/base/json.ts";
import { readTextFile } from "../../host/base/text-file.ts";
import { DEFAULT_EMBEDDER, DEFAULT_MODEL, inheritEndpoint, parseModel } from "../model.ts";
import { defaultStateFolder, isPostgresUrl, resolvePath } from "../paths.ts";
import { PROVIDERS } from "../providers.ts";
import { type ConfigFields, configSchema, type ModelFields } from "../schema/config.ts";
import type { AgentConfig, Config, HookEvent, ModelConfig } from "../types.ts";
import { checkModel } from "./check-model.ts";
import { folderAt, type ReadContext } from "./context.ts";
import { misplacedRules } from "./server.ts";
import { unknownKey, validate } from "./validate.ts";
import { escapeVariables, expandLayered, reportUnset } from "./variables.ts";

const HOOK_TIMEOUT = 60_000;

/** Merged settings have the instructions of each layer. */
type Fields = Omit<ConfigFields, "instructions"> & { instructions?: ConfigFields["instructions"][] };

/** Each key is validated alone, so that a fault in one does not hide what else is wrong with the others. */
function readFields(settings: JsonObject, scope: ReadContext): Fields {
  const shape = { ...configSchema.shape, instructions: z.array(configSchema.shape.instructions) };
  const fields = mapValues(settings, (written, key) => {
    if (!Object.hasOwn(shape, key))
      return scope.problems.error([key], misplacedRules(key) ?? unknownKey(key, Object.keys(shape)));
    if (written === null) return undefined;
    const filled = isObject(written) ? withoutEmpty(written) : written;
    const { value, unset } = expandLayered(escapeCommands(filled, key), [key], scope);
    // Only the service needs its users' tokens, and it checks them as it starts.
    if (key !== "users") reportUnset(unset, [key], scope);
    return validate(shape[key as keyof typeof shape], value, [key], scope.problems);
  });
  return withoutEmpty(fields);
}

/** The variables in a hook's or a key's command are left for the shell to expand. */
function escapeCommands(value: unknown, key: string): unknown {
  const isCommand = (path: Path) =>
    key === "hooks" ? path.at(-1) === "run" : path.slice(-2).join() === "apiKey,command";
  return mapStrings(value, (text, path) => (isCommand(path) ? escapeVariables(text) : text));
}

/** Reports a failure at a path, and goes on without the value. */
function attempt<Value>(path: Path, scope: ReadContext, read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    scope.problems.error(path, messageOf(error));
    return undefined;
  }
}

function readModel(written: ModelFields, path: Path, scope: ReadContext, parent?: ModelConfig): ModelConfig {
  const { name, apiKey, price, fallback, ...settings } = typeof written === "string" ? { name: written } : written;
  const namePath = typeof written === "string" ? path : [...path, "name"];
  const named = attempt(namePath, scope, () => parseModel(name, folderAt(scope, ...namePath), scope.env));
  const own: ModelConfig = { provider: "anthropic", name, ...named, ...settings };
  if (typeof apiKey === "string") own.apiKey = apiKey;
  else if (apiKey) own.keyCommand = { command: apiKey.command, cwd: folderAt(scope, ...path, "apiKey") };
  checkModel(own, path, scope.problems);
  const model = inheritEndpoint(own, parent);
  if (price) model.price = { cacheRead: price.input, cacheWrite: price.input, ...price };
  if (fallback) model.fallback = readModel(fallback, [...path, "fallback"], scope, model);
  return model;
}

function readSearch({ search }: Fields, parent: ModelConfig, scope: ReadContext): Config["search"] {
  if (search?.model === undefined) return undefined;
  const path = ["search", "model"];
  const { name, price, ...settings } = typeof search.model === "string" ? { name: search.model } : search.model;
  const spec = name.trim().replace(/^local\/?$/, `local/${DEFAULT_EMBEDDER.name}`);
  const [provider = ""] = spec.split("/");
  const api = Object.entries(PROVIDERS).find(([known]) => known === provider)?.[1].api;
  const isGguf = api === "local" && /\.gguf$|:\w+$/i.test(spec);
  if (!api || api === "messages" || api === "script" || provider === "deepseek" || isGguf) {
    const forms =
      "local, local/OWNER/REPO, local/./FOLDER, or one of a provider, such as openai/text-embedding-3-small";
    scope.problems.error(path, `Name an embedding model: ${forms}. For a GGUF file, use llamacpp/NAME or ollama/NAME.`);
    return undefined;
  }
  const written = { ...settings, name: spec, ...(price && { price: { ...price, output: 0 } }) };
  return { model: readModel(typeof search.model === "string" ? spec : written, path, scope, parent) };
}

function readInstructions(written: ConfigFields["instructions"], path: Path, scope: ReadContext): string | undefined {
  if (typeof written !== "object") return written;
  const file = resolvePath(folderAt(scope, ...path), written.file, scope.env);
  scope.instructionFiles.push(file);
  return attempt([...path, "file"], scope, () => readTextFile(file).text);
}

function readAgents({ agents = {} }: Fields, parent: ModelConfig, scope: ReadContext): AgentConfig[] {
  return Object.entries(agents).map(([name, agent]) => ({
    ...agent,
    name,
    instructions: readInstructions(agent.instructions, ["agents", name, "instructions"], scope),
    model: agent.model === undefined ? undefined : readModel(agent.model, ["agents", name, "model"], scope, parent),
    limits: agent.limits ?? {},
  }));
}

function readHooks({ hooks = {} }: Fields, scope: ReadContext): Config["hooks"] {
  const read = (event: HookEvent) =>
    (hooks[event] ?? []).map((hook, index) => {
      if (hook.match && !event.endsWith("Tool")) {
        scope.problems.warn(["hooks", event, index, "match"], "Only beforeTool and afterTool have a tool to match.");
      }
      return { ...hook, timeout: hook.timeout ?? HOOK_TIMEOUT, cwd: folderAt(scope, "hooks", event, index) };
    });
  return {
    start: read("start"),
    prompt: read("prompt"),
    beforeTool: read("beforeTool"),
    afterTool: read("afterTool"),
    question: read("question"),
    stop: read("stop"),
  };
}

function readState({ state }: Fields, scope: ReadContext): Pick<Config, "state" | "stateFolder"> {
  const usual = defaultStateFolder(scope.env, scope.workspace);
  if (state === undefined) return { state: usual, stateFolder: usual };
  if (isPostgresUrl(state)) return { state, stateFolder: usual };
  if (/^\w+:\/\//.test(state)) scope.problems.error(["state"], "Expected a folder or a postgres:// URL.");
  const folder = resolvePath(folderAt(scope, "state"), state, scope.env);
  return { state: folder, stateFolder: folder };
}

/** Everything in a config but its servers. A key that needs no default and no resolving passes through as it is. */
export function readSettings(settings: JsonObject, scope: ReadContext) {
  const { $schema, extends: _, servers, mcpServers, ...fields } = readFields(settings, scope);
  const { resultTokens = 8000, memoryFiles = ["AGENTS.md", "CLAUDE.md"], ...context } = fields.context ?? {};
  const model = readModel(fields.model ?? DEFAULT_MODEL, ["model"], scope);
  const foldersIn = (key: string, folders: string[] = []) =>
    folders.map((folder, index) => resolvePath(folderAt(scope, key, index), folder, scope.env));
  return {
    ...fields,
    model,
    instructions: fields.instructions
      ?.map((each, at) => readInstructions(each, ["instructions", at], scope))
      .join("\n\n"),
    limits: { turns: 40, ...fields.limits },
    hooks: readHooks(fields, scope),
    agents: readAgents(fields, model, scope),
    skills: foldersIn("skills", fields.skills),
    commands: foldersIn("commands", fields.commands),
    context: {
      ...context,
      resultTokens,
      memoryFiles: memoryFiles.map((file) => resolvePath(scope.workspace, file, scope.env)),
    },
    search: readSearch(fields, model, scope),
    checkpoints: fields.checkpoints ?? "always",
    codeMode: fields.codeMode ?? false,
    ...readState(fields, scope),
  } satisfies Partial<Config>;
}
