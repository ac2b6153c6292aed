import type { Flags } from "../../../core/entries.ts";
import type { State } from "../../../core/state.ts";
import type { SessionOptions } from "../../../runtime/create-run.ts";
import type { RunControl, SharedRun } from "./cluster/share-runs.ts";
import type { Feed, HeldQuestion } from "./events/feed.ts";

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
  /**
   * Calls `wake` when another process may have added to the session, and again later if `wake` returns false.
   * It gives the function that ends the watch.
   */
  watch(session: string, wake: () => boolean): () => void;
  /** Keeps looking for runs that another process has left or answered. `carryOn` gets their sessions, if those are known. */
  watchForWork(carryOn: (sessions?: string[]) => Promise<void>): void;
  /** Asks the one that holds the session to interrupt its run, and gives it a moment for that. */
  cancel(session: string, user: string): Promise<void>;
  /** Cancels a run whose prompt another server has left for its workers. */
  dropQueued?(session: string, user: string): Promise<void>;
  /** Lets them follow and steer a run of this process. */
  share?(session: string, control: RunControl): SharedRun;
  /** The question that a run of theirs is held on, which no log has yet. */
  readHeld?(session: string, state: State): Promise<Omit<HeldQuestion, "settle"> | undefined>;
  /** Gives a feed the streaming reply and the held question of another process's run, unless this one has taken it over. */
  readLive?(feed: Feed, isElsewhere: () => boolean): Promise<void>;
  workers?: Workers;
}

/** Processes that do all of the service's runs. */
export interface Workers {
  /** How many runs they have from this server. */
  readonly count: number;
  /** It resolves once the order cannot be lost. */
  start(order: RunOrder, feed: Feed): Promise<void>;
  /** Ends a run that waits for a worker, or for an answer. One that a worker is at is `in_use`. */
  callOff(feed: Feed, user: string): Promise<void>;
}
