import type { HttpBindings } from "@hono/node-server";
import type { Context, Hono } from "hono";
import type { Runs } from "./runs/index.ts";
import type { ServiceParts } from "./runs/parts.ts";

/** What each group of routes is given. */
export interface HttpService extends ServiceParts {
  runs: Runs;
  /** Counts a response that stays open. The signal aborts once it is over, or the service stops. */
  openStream(c: Context<AppEnv>): AbortSignal;
  /** The name or address that it listens on. */
  hostname: string;
  /** Where callers reach it through a proxy. */
  publicUrl?: URL;
}

/** Behind `requireToken`, `c.var.user` is the caller's name. */
export type AppEnv = { Bindings: HttpBindings; Variables: { user: string } };
export type App = Hono<AppEnv>;
