import { UsageError } from "../../../config/errors.ts";
import type { Config } from "../../../config/types.ts";
import type { Host, HostOptions, Servers } from "../../agent/api.ts";
import { openHost } from "../../agent.ts";
import type { Input } from "../../batch/input/index.ts";
import { watchKey } from "../../batch/key.ts";
import { type RunTask, runTask } from "../../batch/task.ts";
import { createThrottle } from "../../batch/throttle.ts";
import type { Flags } from "../../core/entries.ts";
import { rememberPlace } from "../sessions/places.ts";
import { withHost } from "../with-host.ts";
import { createNotices } from "./notices.ts";
import { type BatchOptions, performBatch } from "./perform.ts";

const NO_SERVERS: Servers = { servers: [], update: async () => {}, close: async () => {} };

/** Does a batch in this process. Its tasks share one host, or with `isolate` have one each. */
export async function batchHere(
  config: Config,
  input: Input,
  flags: Flags,
  options: BatchOptions & { isolate?: boolean },
): Promise<void> {
  const { hear, paused } = createNotices(config);
  const throttle = createThrottle(paused);
  const key = watchKey();
  const model: HostOptions["model"] = async (wanted, open) => key.watch(await throttle(wanted, open));

  async function work(shared: Host, interrupt: AbortSignal): Promise<void> {
    const { id, priced } = await shared.model(flags);
    if (options.maxTotalCost !== undefined && !priced) {
      throw new UsageError(
        `The price of ${id} is unknown, so --max-total-cost cannot be kept. Set model.price, or remove the limit.`,
      );
    }
    const store = await shared.store();
    const run: RunTask = async (task, signal) => {
      const own = options.isolate ? openHost(config, { model, store }) : undefined;
      return key.check(await runTask(own ?? shared, task, { ...flags, signal }, hear).finally(() => own?.close()));
    };
    await performBatch(input, options, run, interrupt);
  }

  rememberPlace(config);
  await withHost(config, work, { model, servers: options.isolate ? () => NO_SERVERS : undefined });
}
