import { createHash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { parseHost } from "../../../base/hosts.ts";
import { HttpError } from "./errors.ts";
import type { AppEnv, HttpService } from "./service.ts";

/**
 * Keeps other sites' pages out. One that points its own name at this address shows that name in `Host`, which an
 * address never is. One that calls across sites shows itself in `Origin`.
 */
export function checkHostAndOrigin({ hostname, publicUrl }: HttpService): MiddlewareHandler {
  const names = ["localhost", hostname, publicUrl?.host ?? ""].map((name) => parseHost(name)?.host);
  return async (c, next) => {
    const { host = "", origin } = c.req.header();
    const name = parseHost(host)?.host;
    if (!name || !(isIP(name) || names.includes(name))) {
      throw new HttpError(403, "bad_host", `This service is not "${host}". If it is, start it with --url.`);
    }
    if (origin !== undefined && origin !== publicUrl?.origin && origin !== `http://${host.toLowerCase()}`) {
      throw new HttpError(
        403,
        "bad_origin",
        `A page at ${origin} may not call this service. If that is its own address, start it with --url.`,
      );
    }
    await next();
  };
}

/** `users` maps names to tokens. Digests are compared, and all of them, so the time taken says nothing of a token. */
export function requireToken(users: Record<string, string>): MiddlewareHandler<AppEnv> {
  const digest = (token: string) => createHash("sha256").update(token).digest();
  const known = Object.entries(users).map(([name, token]) => ({ name, digest: digest(token) }));
  return async (c, next) => {
    const token = /^Bearer +(.+)$/i.exec(c.req.header("Authorization") ?? "")?.[1];
    if (!token) throw new HttpError(401, "no_token", 'Send your token in the header "Authorization: Bearer TOKEN".');
    const given = digest(token);
    const [user] = known.filter((each) => timingSafeEqual(each.digest, given));
    if (!user) throw new HttpError(401, "bad_token", "This service does not know that token. Ask whoever runs it.");
    c.set("user", user.name);
    await next();
  };
}

/** A body that is opened and then left unread blocks its connection, and the next request on that would fail. */
export function limitBody(maxSize: number): MiddlewareHandler<AppEnv> {
  function refuse(c: Context<AppEnv>): never {
    c.env.incoming.removeAllListeners("data").resume();
    throw new HttpError(
      413,
      "too_large",
      `The body is over ${maxSize} bytes. Put long input in a file for the agent to read.`,
    );
  }
  const limit = bodyLimit({ maxSize, onError: refuse });
  return (c, next) => {
    const length = c.req.header("Content-Length");
    if (length) return Number(length) > maxSize ? refuse(c) : next();
    // Hono copies a request of unstated length, which Node can do only with one of its own.
    const { url, method, headers, signal, body } = c.req.raw;
    if (body) c.req.raw = new Request(url, { method, headers, signal, body, duplex: "half" });
    return limit(c, next);
  };
}
