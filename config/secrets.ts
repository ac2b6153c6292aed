import { findCredentials, flagBefore } from "./credentials.ts";
import { MODEL_KEY_VARIABLES } from "./model.ts";
import type { Config, ModelConfig, Transport } from "./types.ts";

type Named = [name: string, value: string | undefined];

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
    return [["", url], ["secret", oauth ? oauth.clientSecret : undefined], ...Object.entries(headers)];
  }
  const args = transport.args.map((arg, index, all): Named => [flagBefore(all, index), arg]);
  return [...args, ...Object.entries(transport.env)];
}

/** A password in a URL is written with escapes and used without. */
function spellings(secret: string): string[] {
  try {
    return [secret, decodeURIComponent(secret)];
  } catch {
    return [secret];
  }
}

/** The values to mask. `variables` are those that the config refers to, and those of its `.env`. */
export function findSecrets(
  config: Pick<Config, "env" | "agents" | "servers" | "state"> & { model?: ModelConfig },
  variables: Iterable<Named>,
): string[] {
  const values: Named[] = [
    ...variables,
    ...[...MODEL_KEY_VARIABLES, "ANTHROPIC_CUSTOM_HEADERS"].map((name): Named => [name, config.env[name]]),
    ...[config.model, ...config.agents.map((agent) => agent.model)].flatMap(modelValues),
    ...config.servers.flatMap((server) => transportValues(server.transport)),
    ["", config.state],
  ];
  const secrets = values.flatMap(([name, value]) => (value ? findCredentials(value, name) : [])).flatMap(spellings);
  return [...new Set(secrets)].filter((secret) => secret.length >= SHORTEST && !ORDINARY.test(secret));
}

export function hideSecrets(text: string, secrets: string[]): string {
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  return longestFirst.reduce((hidden, secret) => hidden.replaceAll(secret, "[secret]"), text);
}
