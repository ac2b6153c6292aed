import type { Hono } from "hono";
import type { Flags } from "../../../core/entries.ts";
import type { Host } from "../../../runtime/api.ts";
import type { ServiceLimits } from "./limits.ts";

/** What each group of routes is given. */
export interface HttpService {
  host: Host;
  /** The command's flags, which no caller can widen. */
  flags: Flags;
  limits: ServiceLimits;
  /** The name or address that it listens on. */
  hostname: string;
  /** Where callers reach it through a proxy. */
  publicUrl?: URL;
  /** Aborts when the service begins to stop. */
  closing: AbortSignal;
  warn(message: string): void;
}

/** Behind `requireToken`, `c.var.user` is the caller's name. */
export type AppEnv = { Variables: { user: string } };
export type App = Hono<AppEnv>;
