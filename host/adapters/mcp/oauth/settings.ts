import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Config, OAuthConfig, ServerConfig } from "../../../../config/types.ts";
import { withTimeout } from "../../../base/timer.ts";
import type { Fetch } from "../../../core/system.ts";
import { configFlag } from "../config-flag.ts";
import { mendAnswer } from "./lenient.ts";

const REQUEST_LIMIT_MS = 30_000;

/** A server that may use OAuth, and all that a login to it needs. */
export interface OAuthSettings {
  name: string;
  url: URL;
  oauth: OAuthConfig;
  /** Named after the URL, so a token never follows a server's name to another address. */
  file: string;
  /** For discovery and tokens: with a time limit, and without the server's own headers. */
  fetch: Fetch;
  /** What a suggested command must end with to reach this config. */
  configFlag: string;
}

/** Undefined for a server that is not remote, has `oauth: false`, or is given credentials of its own. */
export function oauthSettingsOf(
  { name, transport }: ServerConfig,
  config: Config,
  fetch: Fetch,
): OAuthSettings | undefined {
  if (!("url" in transport) || transport.oauth === false) return undefined;
  const url = new URL(transport.url);
  if (url.username || Object.keys(transport.headers).some((header) => /^authorization$/i.test(header)))
    return undefined;
  const key = createHash("sha256").update(url.href).digest("hex").slice(0, 32);
  return {
    name,
    url,
    oauth: transport.oauth,
    file: join(config.stateFolder, "oauth", `${key}.json`),
    fetch: (target, init) =>
      withTimeout(REQUEST_LIMIT_MS, async (signal) => {
        const response = await fetch(target, { ...init, signal });
        // The limit covers the body too.
        return mendAnswer(response, await response.clone().text(), init);
      }),
    configFlag: configFlag(config),
  };
}

/** Whether the config's own credentials get the tokens, with no person. */
export function isForMachine({ oauth }: OAuthSettings): boolean {
  return Boolean(oauth.grant || oauth.assertion || oauth.identityProvider);
}

export function loginCommand(settings: OAuthSettings): string {
  return `\`maitre login ${settings.name}${settings.configFlag}\``;
}
