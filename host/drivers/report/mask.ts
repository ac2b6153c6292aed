import { dirname } from "node:path";
import { hideCredentials, looksSecret } from "../../../config/credentials.ts";
import { type LoadOptions, loadConfig } from "../../../config/load.ts";
import { readDotenv } from "../../../config/read/dotenv.ts";
import { findSecrets } from "../../../config/secrets.ts";
import type { Env } from "../../../config/types.ts";
import { copyJson, isObject } from "../../base/json.ts";
import { createMask, MASK, type Mask } from "../../base/secrets.ts";
import type { Entry } from "../../core/entries.ts";

/**
 * A log holds prompts and replies as they were written, and a report is passed around. So it hides more than a run
 * does: the secrets of the session's config and of the environment, and whatever has the look of a credential.
 */
export async function reportMask(configFiles: string[], options: LoadOptions): Promise<Mask> {
  const ofConfigs = await Promise.all(
    configFiles.flatMap((file) => [false, true].map((withUser) => configSecrets(file, { ...options, withUser }))),
  );
  const known = createMask([...secretsAmong(options.env), ...ofConfigs.flat()]);
  return (text) => hideCredentials(known(text));
}

async function configSecrets(file: string, options: LoadOptions): Promise<string[]> {
  try {
    return (await loadConfig(file, options)).secrets;
  } catch {
    // The file is gone, or lacks a variable here.
    return secretsAmong(readDotenv(dirname(file)));
  }
}

function secretsAmong(env: Env): string[] {
  return findSecrets({ env, agents: [], servers: [], state: "" }, Object.entries(env));
}

/** Unlike `maskValue` it also masks keys, and knows a secret by the key that it stands under. */
export function maskEntry<Masked extends Entry>(entry: Masked, mask: Mask): Masked {
  const replace = (key: string, value: unknown) => {
    if (typeof value === "string") return looksSecret(key, value) ? MASK : mask(value);
    if (!isObject(value) || value === entry) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [mask(name), item]));
  };
  return copyJson(entry, replace);
}
