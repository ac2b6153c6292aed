import { withoutEmpty } from "../host/base/data.ts";
import { didYouMean } from "../host/base/did-you-mean.ts";
import { UsageError } from "../host/base/errors.ts";
import { resolvePath } from "./paths.ts";
import { PROVIDERS, type Provider } from "./providers.ts";
import type { Config, Env, ModelConfig } from "./types.ts";

export const DEFAULT_MODEL = "anthropic/claude-sonnet-5-6";
/** What `local` alone names: trained on tools, under Apache 2.0, and small enough for a laptop with 8 GB. */
export const DEFAULT_LOCAL = { name: "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M", size: "2.5 GB" };

/** What `local` alone names as `search.model`: trained for retrieval in many languages, small, and under Apache 2.0. */
export const DEFAULT_EMBEDDER = { name: "ibm-granite/granite-embedding-97m-multilingual-r2", size: "220 MB" };

/** Every provider's credential variables. */
export const MODEL_KEY_VARIABLES: readonly string[] = Object.values(PROVIDERS).flatMap((row) =>
  "url" in row ? row.keyVariables : [],
);

function isProvider(name: string): name is Provider {
  return Object.hasOwn(PROVIDERS, name);
}

/** Reads `provider/name`. A file's path is resolved against `base`. */
export function parseModel(spec: string, base: string, env: Env): ModelConfig {
  const [provider = "", ...rest] = spec.trim().split("/");
  const name = rest.join("/");
  if (rest.length === 0 && provider.startsWith("claude-")) return { provider: "anthropic", name: provider };
  if (provider === "local") return { provider, name: parseLocalName(name, base, env) };
  if (isProvider(provider) && name)
    return { provider, name: provider === "script" ? resolvePath(base, name, env) : name };
  if (/\.ya?ml$/.test(spec)) throw new UsageError(`For a file of fixed replies, write script/${spec}.`);
  if (/\.gguf$/i.test(spec)) throw new UsageError(`For a model in a file, write local/${spec}.`);
  const providers = Object.keys(PROVIDERS);
  const fault = name ? `Unknown provider.${didYouMean(provider, providers)} ` : "";
  throw new UsageError(
    `${fault}Write a model as provider/name, such as ${DEFAULT_MODEL}. The providers are ${providers.join(", ")}.`,
  );
}

/** A repository's address, as a browser or Ollama's command shows it. */
const HUB_ADDRESS = /^(?:https?:\/\/)?(?:huggingface|hf)\.co\/([^?#]+?)(?:\/tree\/main)?\/?(?:[?#].*)?$/i;

function parseLocalName(given: string, base: string, env: Env): string {
  if (given === "") return DEFAULT_LOCAL.name;
  const name = HUB_ADDRESS.exec(given)?.[1] ?? given;
  const isAddress = name !== given || /^https?:\/\//i.test(given);
  if (!isAddress && /^([.~]|\/|[a-z]:[\\/])|\.gguf$/i.test(name)) return resolvePath(base, name, env);
  if (/^\w[\w.-]*\/\w[\w.-]*(:[\w./-]+)?$/.test(name)) return name;
  throw new UsageError("Write a local model as local, local/OWNER/REPO, local/OWNER/REPO:QUANT or local/./FILE.gguf.");
}

/** A model of the same provider is reached the same way, unless it names an endpoint of its own. */
export function inheritEndpoint(model: ModelConfig, from: ModelConfig | undefined): ModelConfig {
  if (from?.provider !== model.provider || model.baseUrl) return model;
  const { baseUrl, api, apiKey, keyCommand, headers } = from;
  const key = model.apiKey || model.keyCommand ? {} : { apiKey, keyCommand };
  return { ...withoutEmpty({ baseUrl, api, ...key, headers }), ...model };
}

/** The model that `-m` or `/model` names. Naming the config's own model keeps all of its settings. */
export function resolveModel(spec: string, config: Config): ModelConfig {
  const model = parseModel(spec, config.startedIn ?? config.workspace, config.env);
  return formatModel(model) === formatModel(config.model) ? config.model : inheritEndpoint(model, config.model);
}

export function formatModel({ provider, name }: ModelConfig): string {
  return `${provider}/${name}`;
}
