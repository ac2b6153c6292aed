import { attempt } from "../host/base/errors.ts";
import { findCredentials, flagBefore } from "./credentials.ts";
import { MODEL_KEY_VARIABLES } from "./model.ts";
import { oauthSecrets } from "./oauth.ts";
import type { Config, Env, ModelConfig, Transport } from "./types.ts";

type Named = [name: string, value: string | undefined];
type Models = Pick<Config, "env" | "agents"> & Partial<Pick<Config, "model" | "search">>;

const SHORTEST = 8;

/** Masking a placeholder or an everyday word would garble results that merely use it. */
const ORDINARY =
  /^(password|postgres|changeme|localhost|(un)?(required|defined)|disabled|optional|external|internal|default|development|production|anything|whatever|placeholder|not-?needed|lm-studio|.)$/i;

function modelValues(model: ModelConfig | undefined): Named[] {
  if (!model) return [];
  const own: Named[] = [["apiKey", model.apiKey], ["", model.baseUrl], ...Object.entries(model.headers ?? {})];
  return [...own, ...modelValues(model.fallback)];
}

function transportValues(transport: Transport): Named[] {
  if ("url" in transport) {
    const { url, oauth, headers } = transport;
    const secrets = oauthSecrets(oauth || {}).map((secret): Named => ["secret", secret]);
    const parameters = oauth ? { ...oauth.authorizationParams, ...oauth.tokenParams } : {};
    return [["", url], ...secrets, ...Object.entries(parameters), ...Object.entries(headers)];
  }
  const args = transport.args.map((arg, index, all): Named => [flagBefore(all, index), arg]);
  return [...args, ...Object.entries(transport.env)];
}

/** A password in a URL is written with escapes and used without. */
function spellings(secret: string): string[] {
  return [secret, attempt(() => decodeURIComponent(secret)) ?? secret];
}

/** The values that give access to a model, which no other program may be given. */
export function findModelKeys({ env, model, agents, search }: Models): string[] {
  return secretsIn([
    ...[...MODEL_KEY_VARIABLES, "ANTHROPIC_CUSTOM_HEADERS"].map((name): Named => [name, env[name]]),
    ...[model, search?.model, ...agents.map((agent) => agent.model)].flatMap(modelValues),
  ]);
}

/** An environment without the variables that name a model's key, or that hold one of `keys`. */
export function withoutModelKeys(env: Env, keys: string[] = []): Env {
  const isClean = ([name, value]: [string, string | undefined]) =>
    !MODEL_KEY_VARIABLES.includes(name) && !keys.some((key) => value?.includes(key));
  return Object.fromEntries(Object.entries(env).filter(isClean));
}

/** The values to mask. `variables` are those that the config refers to, and those of its `.env`. */
export function findSecrets(config: Models & Pick<Config, "servers" | "state">, variables: Iterable<Named>): string[] {
  const ofServers = config.servers.flatMap((server) => transportValues(server.transport));
  return [...new Set([...findModelKeys(config), ...secretsIn([...variables, ...ofServers, ["", config.state]])])];
}

function secretsIn(values: Named[]): string[] {
  const secrets = values.flatMap(([name, value]) => (value ? findCredentials(value, name) : [])).flatMap(spellings);
  return secrets.filter((secret) => secret.length >= SHORTEST && !ORDINARY.test(secret));
}
