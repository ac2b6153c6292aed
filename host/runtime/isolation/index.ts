import { EventEmitter, once } from "node:events";
import type { Config } from "../../../config/types.ts";
import { unlessAborted } from "../../base/abort.ts";
import type { Server } from "../../core/server.ts";
import { batchOf } from "../../core/session-id.ts";
import type { Listing } from "../../core/tool.ts";
import { couldRun } from "../../gate/rules/could-run.ts";
import { builtinOf } from "../../gate/rules/tool-policy.ts";
import type { HostRunOptions, Servers } from "../api.ts";
import { type Copies, type CopiesDeps, type Copy, createCopies, type Holder, type Wait } from "./copies.ts";
import { type Lease, sessionServer } from "./session-server.ts";
import { blockersOf, copyOf, findDeadlock, idleCopies, isCleanFor } from "./turns.ts";

const MAX_COPIES = 16;
/** A copy of the bundled shell is no process, but only a list of jobs. */
const MAX_SHELLS = 256;

/** Gives each session its own copy of every server that may hold state. */
export interface Isolation {
  /** The servers of one run and its subagents. */
  open(session: string, options: HostRunOptions): { servers: Server[]; end(completed: boolean): void };
  /** Ends the state of a session that will not be carried on here. */
  release(session: string): void;
  /** The session that holds the pool's own copy of a server, if one does. */
  holderOf(server: string): string | undefined;
  close(): Promise<void>;
}

export function createIsolation(pool: Servers, config: () => Config, deps: Omit<CopiesDeps, "onChange">): Isolation {
  const byServer = new Map<Server, Copies>();
  const running = new Map<string, Holder[]>();
  const readers: Holder = { runs: 0, waits: new Set() };
  const onlyReads = new WeakMap<Listing, boolean>();
  const changes = new EventEmitter().setMaxListeners(0);
  const onChange = () => void changes.emit("change");

  const everyServer = () => [...byServer.values()];
  const everyCopy = () => everyServer().flatMap(({ all }) => all);
  const settingsOf = ({ name }: Server) => config().servers.find((server) => server.name === name);
  const keptBy = (session: string) => everyCopy().find(({ holder }) => holder?.session === session)?.holder;

  function copiesOf(server: Server): Copies {
    const settings = settingsOf(server);
    const most = settings?.maxCopies ?? (builtinOf(settings) ? MAX_SHELLS : MAX_COPIES);
    const copies = byServer.get(server) ?? createCopies(server, most, { ...deps, onChange });
    byServer.set(server, copies);
    return copies;
  }

  function isShared({ first: { server }, listing }: Copies): boolean {
    const said = settingsOf(server)?.shared;
    if (said !== undefined) return said;
    if (server.isStateless?.()) return true;
    if (!listing) return false;
    const reads =
      onlyReads.get(listing) ??
      listing.tools.every(({ name, readOnly }) => readOnly || !couldRun(config(), server.name, name));
    onlyReads.set(listing, reads);
    return reads;
  }

  function giveUp(holder: Holder | undefined, which: (copy: Copy, copies: Copies) => boolean = () => true): void {
    for (const copies of everyServer()) {
      const copy = holder && copyOf({ holder, copies });
      if (copy && which(copy, copies)) copies.reset(copy);
    }
  }

  /** Finds the session a copy, if it can have one now. An idle session keeps its state for as long as there is room. */
  function claim(wait: Wait, prepare: (server: Server) => void): void {
    const { holder, copies } = wait;
    if (blockersOf(wait, everyServer()).length === 0) {
      const idle = idleCopies(copies);
      const clean = idle.find((copy) => isCleanFor(holder, copy));
      if (clean) clean.holder = holder;
      else if (idle[0] && copies.all.length >= copies.limit()) copies.reset(idle[0], holder);
      else copies.add(holder, prepare);
      return;
    }
    const kept = findDeadlock(wait, everyServer());
    // One copy too many costs less than a session's state.
    if (kept.length > 0 && copies.most > 1 && copies.limit() === copies.most) copies.add(holder, prepare);
    else for (const copy of kept) giveUp(copy.holder, (each) => each === copy && copy.calls === 0);
  }

  /** `waiters` are the session's holder, and those of the runs that wait for this one. */
  function leaseOf(holder: Holder, waiters: Holder[], copies: Copies): Lease {
    const { first } = copies;
    const held = () => copyOf({ holder, copies });
    return {
      copies,
      isShared: () => isShared(copies),
      own: () => (held()?.coming ? undefined : held()),
      onCallEnd: onChange,
      async acquire(signal, prepare) {
        // The first copy must win any port or lock file, and shows whether the server has sessions at all.
        const isDown = ["idle", "starting"].includes(first.server.status().status);
        if (isDown && !held() && !isShared(copies)) await unlessAborted(first.server.start(), signal);
        const wait = { holder, copies };
        for (const { waits } of waiters) waits.add(wait);
        try {
          while (!signal.aborted) {
            if (!held() && isShared(copies)) return first;
            if (!held()) claim(wait, prepare);
            const copy = held();
            if (copy && !copy.coming) return copy;
            await once(changes, "change", { signal }).catch(() => {});
          }
        } finally {
          for (const { waits } of waiters) waits.delete(wait);
        }
      },
    };
  }

  function release(session: string): void {
    const kept = keptBy(session);
    giveUp(kept);
    // What is left to it is still starting, and so is clean.
    if (kept) kept.session = undefined;
  }

  function holderFor(session: string, { user, readOnly }: HostRunOptions): Holder {
    // An app's call may be under way, and have no copy yet.
    const kept = keptBy(session) ?? running.get(session)?.find((holder) => holder.session === session);
    if (kept && (user === undefined || user === (kept.user ?? user))) return Object.assign(kept, user && { user });
    release(session);
    return readOnly ? readers : { session, user, runs: 0, waits: new Set() };
  }

  return {
    open(session, options) {
      const holder = holderFor(session, options);
      const waiters = [holder, ...(running.get(options.within ?? "") ?? [])];
      // An app may use a session's servers while its run does.
      if (!running.has(session)) running.set(session, waiters);
      holder.runs++;
      holder.leavesTo = undefined;
      return {
        servers: pool.servers.map((server) =>
          server.copy ? sessionServer(leaseOf(holder, waiters, copiesOf(server))) : server,
        ),
        end(completed) {
          if (running.get(session) === waiters) running.delete(session);
          if (--holder.runs > 0) return;
          holder.leavesTo = completed && holder.session ? batchOf(session) : undefined;
          for (const copy of everyCopy()) if (copy.holder === holder) copy.usedAt = Date.now();
          giveUp(holder, (_, { all, most }) => all.filter(({ isOnTrial }) => !isOnTrial).length > most);
          onChange();
        },
      };
    },
    release: (session) => void (running.has(session) || release(session)),
    holderOf(name) {
      const copies = everyServer().find(({ first }) => first.server.name === name);
      return copies && !isShared(copies) ? copies.first.holder?.session : undefined;
    },
    async close() {
      await Promise.all(everyServer().flatMap(({ all }) => all.slice(1).map(({ server }) => server.close())));
    },
  };
}
