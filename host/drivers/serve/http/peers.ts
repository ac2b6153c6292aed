import { watchLog } from "../../../adapters/store/watch-log.ts";
import type { Flags } from "../../../core/entries.ts";
import { SessionError } from "../../../core/log.ts";
import type { Host } from "../../../runtime/api.ts";
import type { SessionOptions } from "../../../runtime/create-run.ts";

/** The arguments of `Host.sessions.start`, as plain JSON. */
export interface RunOrder {
  prompt?: string;
  options: Flags & { session: string } & Pick<
      SessionOptions,
      "answer" | "caller" | "expectedSeq" | "idempotent" | "mayBeNew"
    >;
}

/** The other processes that run sessions of the same store. */
export interface Peers {
  /** Calls `wake` when one of them may have added to the session's log. It gives the function that stops that. */
  watch(session: string, wake: () => void): () => void;
  /** Has the one that holds the session interrupt its run, and resolves once that has stopped. */
  cancel(session: string, user: string): Promise<void>;
  /** With this, runs are theirs to do. It resolves once the order cannot be lost. */
  start?(order: RunOrder): Promise<void>;
}

/** Beside a state folder, the others are commands such as `maitre approve`. */
export function localPeers({ config }: Host): Peers {
  return {
    watch: (session, wake) => watchLog(config.stateFolder, session, wake),
    async cancel(session) {
      throw new SessionError("in_use", `Session ${session} is being run by another process. Interrupt it there.`);
    },
  };
}
