import type { Config } from "../../../../config/types.ts";
import { UsageError } from "../../../base/errors.ts";
import type { Flags } from "../../../core/entries.ts";
import type { Event, RunResult } from "../../../core/events.ts";
import { firstTimes } from "../../../core/once.ts";
import type { Host, HostOptions, Servers } from "../../../runtime/api.ts";
import { openHost } from "../../../runtime/host.ts";
import { watchKey } from "../../batch/bad-key.ts";
import { runTask, type Task } from "../../batch/task.ts";
import { createThrottle } from "../../batch/throttle.ts";
import { describeRetry, SCRIPTED } from "../../describe.ts";
import { rememberPlace } from "../sessions/state-folders.ts";
import { withHost } from "../with-host.ts";
import { formatWait, reportAboveBar } from "./progress.ts";

const NO_SERVERS: Servers = { servers: [], update: async () => {}, close: async () => {} };

/** Runs tasks in this process, for a batch or a worker. They have one host, or with `isolate` a new one each. */
export interface Runner {
  host: Host;
  /** Throws a `UsageError` if the model cannot be opened, or if its price is needed and unknown. */
  checkModel(flags: Flags, needsPrice: boolean): Promise<void>;
  onHost<Value>(work: (host: Host) => Promise<Value>): Promise<Value>;
  run(task: Task, flags: Flags, signal: AbortSignal): Promise<RunResult>;
}

export async function withRunner(
  config: Config,
  { isolate, store }: { isolate?: boolean } & Pick<HostOptions, "store">,
  work: (runner: Runner, interrupt: AbortSignal) => Promise<void>,
): Promise<void> {
  const { hear, paused } = createNotices(config);
  const throttle = createThrottle(paused);
  const key = watchKey();
  const model: HostOptions["model"] = async (wanted, open) => key.watch(await throttle(wanted, open));

  async function onHost<Value>(shared: Host, work: (host: Host) => Promise<Value>): Promise<Value> {
    const own = isolate ? openHost(config, { model, store: await shared.store() }) : undefined;
    return work(own ?? shared).finally(() => own?.close());
  }

  const runnerOn = (host: Host): Runner => ({
    host,
    async checkModel(flags, needsPrice) {
      const { id, priced } = await host.model(flags);
      if (priced || !needsPrice) return;
      throw new UsageError(
        `The price of ${id} is unknown, so --max-total-cost cannot be kept. Set model.price, or remove the limit.`,
      );
    },
    onHost: (work) => onHost(host, work),
    run: async (task, flags, signal) =>
      key.check(await onHost(host, (own) => runTask(own, task, { ...flags, signal }, hear))),
  });

  rememberPlace(config);
  const options = { model, store, isolateSessions: true, servers: isolate ? () => NO_SERVERS : undefined };
  await withHost(config, (host, interrupt) => work(runnerOn(host), interrupt), options);
}

const MAX_NOTICES = 50;

interface Notices {
  hear(event: Event): void;
  paused(model: string, ms: number): void;
}

/** Reports events that concern the whole batch. Every task gets them, but each is printed once. */
function createNotices({ servers }: Config): Notices {
  const isNew = firstTimes();
  let count = 0;
  function say(level: "info" | "warning", message: string, topic = message): void {
    if (isNew(topic) && count++ < MAX_NOTICES) reportAboveBar(level, message);
  }
  const isOptional = (name: string) => servers.some((server) => server.name === name && server.optional);
  return {
    hear(event) {
      if (event.type === "warning") say("warning", event.message);
      if (event.type === "session" && event.model.startsWith("script/")) say("info", SCRIPTED);
      if (event.type === "retry" && event.delayMs > 0) say("warning", `${event.message} Tasks try again.`, "retry");
      if (event.type === "retry" && event.fallback) say("warning", describeRetry(event), "fallback");
      // A required server that fails halts the batch, and is told as the reason.
      if (event.type === "server" && event.message && (event.status !== "failed" || isOptional(event.name))) {
        say("warning", event.message);
      }
    },
    paused(model, ms) {
      say(
        "warning",
        `${model} is at its rate limit. The batch waits ${formatWait(ms)}, and then keeps below it.`,
        model,
      );
    },
  };
}
