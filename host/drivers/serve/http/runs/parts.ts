import type { Flags } from "../../../../core/entries.ts";
import type { Host } from "../../../../runtime/api.ts";
import type { Feeds } from "../events/feeds.ts";
import type { ServiceLimits } from "../limits.ts";
import type { Peers } from "../peers.ts";
import type { ServedSessions } from "../sessions.ts";

/** What the service's runs rest on. */
export interface ServiceParts {
  host: Host;
  sessions: ServedSessions;
  feeds: Feeds;
  peers: Peers;
  /** The command's flags, which no caller can widen. */
  flags: Flags;
  limits: ServiceLimits;
  /** Aborts when the service begins to stop. */
  closing: AbortSignal;
  warn(message: string): void;
}
