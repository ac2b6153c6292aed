import type { JsonObject } from "../core/content.ts";
import type { NeedsInput } from "../core/tool.ts";
import { type Context, exchange, type Request } from "./call/exchange.ts";
import { ExpiredError } from "./connect/connection.ts";
import type { Link } from "./link.ts";
import type { Site } from "./site.ts";
import type { Supervisor } from "./supervisor.ts";
import { unlessAborted } from "./time.ts";

/** A server cannot be used: it did not start, or differs from the lock. Nothing was sent to it. */
export class UnavailableError extends Error {
  /** Whether the run must end. */
  readonly halts: boolean;

  constructor(message: string, halts: boolean) {
    super(message);
    this.halts = halts;
  }
}

/** The one way to a server, which starts it and holds it to the lock first. */
export interface Access {
  link(signal: AbortSignal): Promise<Link>;
  request(request: Request, context: Context): Promise<{ result: JsonObject } | NeedsInput>;
}

export function createAccess(site: Site, supervisor: Supervisor): Access {
  async function link(signal: AbortSignal): Promise<Link> {
    const live = await unlessAborted(supervisor.ready(), signal);
    if (live) return live;
    const { name, status, message } = supervisor.status();
    const halts = status === "failed" && (supervisor.breached() || !site.server.optional);
    throw new UnavailableError(message ?? `Server "${name}" is ${status}.`, halts);
  }

  return {
    link,
    async request(request, context) {
      for (let retried = false; ; retried = true) {
        const live = await link(context.signal);
        try {
          const outcome = await exchange(live, site, request, context);
          supervisor.answered();
          return outcome;
        } catch (error) {
          if (!(error instanceof ExpiredError)) throw error;
          if (retried) throw new Error(`Server "${site.server.name}" refused a new session too: ${error.message}`);
          // The server refused the session, so the request has not run, and is safe to send again.
          void supervisor.restart(live);
        }
      }
    },
  };
}
