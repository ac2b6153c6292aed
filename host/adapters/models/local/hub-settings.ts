import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cacheHome, resolvePath } from "../../../../config/paths.ts";
import type { Env } from "../../../../config/types.ts";
import { checkedKey, checkedUrl } from "../credentials.ts";

const TIMEOUT_SECONDS = 30;

export type Hub = ReturnType<typeof readHubSettings>;

/** The variables of Hugging Face's own clients. */
export function readHubSettings(env: Env) {
  const pathIn = (value: string | undefined) => value && resolvePath(".", value, env);
  const milliseconds = (seconds = "") => (Number(seconds) || TIMEOUT_SECONDS) * 1000;
  const home = pathIn(env.HF_HOME) || join(cacheHome(env), "huggingface");
  const tokenFile = pathIn(env.HF_TOKEN_PATH) || join(home, "token");
  const token =
    checkedKey(env.HF_TOKEN, "HF_TOKEN") ??
    checkedKey(existsSync(tokenFile) ? readFileSync(tokenFile, "utf8") : undefined, tokenFile);
  return {
    url: checkedUrl(env.HF_ENDPOINT || "https://huggingface.co", "HF_ENDPOINT"),
    cache: pathIn(env.HF_HUB_CACHE) || join(home, "hub"),
    headers: { ...(token && { authorization: `Bearer ${token}` }) },
    offline: /^(1|on|yes|true)$/i.test(env.HF_HUB_OFFLINE ?? ""),
    listTimeout: milliseconds(env.HF_HUB_ETAG_TIMEOUT),
    downloadTimeout: milliseconds(env.HF_HUB_DOWNLOAD_TIMEOUT),
  };
}
