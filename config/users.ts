import { UsageError } from "../host/base/errors.ts";
import type { Config, Env } from "./types.ts";

/** The user whose token is `MAITRE_TOKEN`, or the one that the service makes. */
export const OWNER = "owner";

const TOKEN = /^[!-~]{16,1024}$/;

/** A variable that is not set stays as written, since only the service needs it. */
const unsetIn = (token: string) => /\$\{(\w+)\}/.exec(token)?.[1];

/** Moves the service's tokens out of the environment and among the secrets, so that no program inherits one. */
export function takeTokens<Given extends Pick<Config, "env" | "userEnv" | "users" | "secrets">>(config: Given): Given {
  const { MAITRE_TOKEN: own } = config.env;
  const named = Object.entries<string>({ ...config.users, ...(own && { [OWNER]: own }) });
  if (named.length === 0) return config;
  const users = Object.fromEntries(named.map(([name, token]) => [name, token.trim()]));
  const tokens = Object.values(users).filter((token) => TOKEN.test(token) && !unsetIn(token));
  const clean = (env: Env) =>
    Object.fromEntries(Object.entries(env).filter(([, value]) => !tokens.some((token) => value?.includes(token))));
  const secrets = [...new Set([...config.secrets, ...tokens])];
  return { ...config, users, env: clean(config.env), userEnv: clean(config.userEnv), secrets };
}

/** Throws unless each user has a token of their own that is fit for use. */
export function checkUsers(users: Record<string, string>): void {
  const sourceOf = (name: string) => (name === OWNER ? "MAITRE_TOKEN" : `users.${name}`);
  const holders = new Map<string, string>();
  for (const [name, token] of Object.entries(users)) {
    const [source, unset, other] = [sourceOf(name), unsetIn(token), holders.get(token)];
    const advice = "Make one with: openssl rand -hex 24";
    if (unset) throw new UsageError(`${source}: The variable ${unset} is not set. Export it, or put it in .env.`);
    if (!TOKEN.test(token)) {
      throw new UsageError(`${source}: A token has 16 to 1024 ASCII characters, and no spaces. ${advice}`);
    }
    if (other)
      throw new UsageError(`${other} and ${source} have one token, so the log could not tell them apart. ${advice}`);
    holders.set(token, source);
  }
}
