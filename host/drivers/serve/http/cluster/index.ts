import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../../../../../config/types.ts";
import { createOrphanFinder } from "../../../../adapters/store/postgres/orphans.ts";
import { createSignalsTable, signalsIn } from "../../../../adapters/store/postgres/signals.ts";
import { postgresStore } from "../../../../adapters/store/postgres/store.ts";
import { messageOf } from "../../../../base/errors.ts";
import { repeat } from "../../../../base/repeat.ts";
import { createMask } from "../../../../base/secrets.ts";
import type { Store } from "../../../../core/log.ts";
import { firstTimes } from "../../../../core/once.ts";
import type { Peers } from "../peers.ts";
import type { DispatchOptions } from "./dispatch.ts";
import { callOffStored } from "./record.ts";
import { createRunSharing, POLL_MS, readHeld, readLive } from "./share-runs.ts";

const ORPHANS_MS = 1000;

type ClusterOptions = Omit<DispatchOptions, "temporal"> & Partial<DispatchOptions>;

export interface Cluster {
  store: Store;
  peers: Peers;
  close(): Promise<void>;
}

/** Joins the servers that share a database. All that passes between them goes through its one pool of connections. */
export async function openCluster(config: Config, options: ClusterOptions): Promise<Cluster> {
  const { closing, temporal } = options;
  const store = await postgresStore(config.state);
  const signals = signalsIn(store.database);
  const [mask, isNew] = [createMask(config.secrets), firstTimes()];
  const warn = (message: string) => isNew(message) && options.warn(mask(message));
  const onError = (error: unknown) => warn(messageOf(error));
  async function prepare() {
    await createSignalsTable(store.database);
    if (!temporal) return undefined;
    const { openDispatcher } = await import("./dispatch.ts");
    return openDispatcher(config, store, { ...options, temporal, warn });
  }
  const dispatcher = await prepare().catch(async (error: unknown) => {
    await store.close();
    throw error;
  });

  const watched = new Map<string, { wake(): boolean; stamp?: string }>();
  async function wakeFollowers(): Promise<void> {
    for (const { id, stamp } of watched.size > 0 ? await signals.stamps([...watched.keys()]) : []) {
      const watcher = watched.get(id);
      if (watcher && watcher.stamp !== stamp && watcher.wake()) watcher.stamp = stamp;
    }
  }
  void repeat(() => POLL_MS, closing, wakeFollowers, onError);

  const peers: Peers = {
    watch(session, wake) {
      watched.set(session, { wake });
      return () => watched.delete(session);
    },
    watchForWork(carryOn) {
      const findOrphans = createOrphanFinder(store.database, "all");
      async function look(): Promise<void> {
        await carryOn(await findOrphans());
        await signals.removeVoid();
      }
      void repeat(() => ORPHANS_MS, closing, look, onError);
    },
    async cancel(session, user) {
      await signals.send(session, "cancel", user);
      await sleep(POLL_MS);
    },
    dropQueued: (session, user) => callOffStored(store, session, user),
    share: createRunSharing(signals, closing, onError),
    readHeld: (session, state) => readHeld(signals, session, state),
    readLive: (feed, isElsewhere) => readLive(signals, feed, isElsewhere),
    workers: dispatcher,
  };
  return { store, peers, close: async () => void (await Promise.all([dispatcher?.close(), store.close()])) };
}
