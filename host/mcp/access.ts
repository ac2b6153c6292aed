import type { JsonObject } from "../core/content.ts";
import type { NeedsInput } from "../core/tool.ts";
import { type Context, exchange, type Request } from "./call/exchange.ts";
import { DECLINED } from "./call/questions.ts";
import { NotRunError } from "./connect/connection.ts";
import type { Link } from "./link.ts";
import type { Send } from "./resources-and-prompts.ts";
import type { Site } from "./site.ts";
import type { Supervisor } from "./supervisor.ts";
import { rejectOnAbort } from "./time.ts";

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
  /** For requests that cannot wait for an answer: their questions are declined. */
  sender(context: Context): Send;
}

export function createAccess(site: Site, supervisor: Supervisor): Access {
  async function link(signal: AbortSignal): Promise<Link> {
    const live = await rejectOnAbort(supervisor.ready(), signal);
    if (live) return live;
    const { name, status, message } = supervisor.status();
    const halts = status === "failed" && !supervisor.optional();
    throw new UnavailableError(message ?? `Server "${name}" is ${status}.`, halts);
  }

  async function request(asked: Request, context: Context): Promise<{ result: JsonObject } | NeedsInput> {
    for (let retried = false; ; retried = true) {
      const live = await link(context.signal);
      try {
        const outcome = await exchange(live, site, asked, context);
        supervisor.answered();
        return outcome;
      } catch (error) {
        if (!(error instanceof NotRunError)) throw error;
        if (retried)
          throw new Error(site.deps.mask(`Server "${site.server.name}" did not take the call: ${error.message}`));
        void supervisor.restart(live);
      }
    }
  }

  const sender =
    (context: Context): Send =>
    async (method, params) => {
      let outcome = await request({ method, params }, context);
      while ("question" in outcome) {
        const resumed = { state: outcome.state, answer: DECLINED };
        outcome = await request({ method, params }, { ...context, resumed });
      }
      return outcome.result;
    };

  return { link, request, sender };
}
