import { UsageError } from "../../../config/errors.ts";
import type { Config } from "../../../config/types.ts";
import type { Host, HostOptions, Servers } from "../../agent/api.ts";
import { openHost } from "../../agent.ts";
import type { Input } from "../../batch/input/index.ts";
import { type RunTask, runTask } from "../../batch/task.ts";
import { createThrottle } from "../../batch/throttle.ts";
import type { Flags } from "../../core/entries.ts";
import type { Event } from "../../core/events.ts";
import { rememberPlace } from "../sessions/places.ts";
import { withHost } from "../with-host.ts";
import { type BatchOptions, performBatch } from "./perform.ts";
import { formatWait, reportAboveBar } from "./progress.ts";

const NO_SERVERS: Servers = { servers: [], update: async () => {}, close: async () => {} };
const MAX_NOTICES = 50;

/** Does a batch in this process. Its tasks share one host, or with `isolate` have one each. */
export async function batchHere(
  config: Config,
  input: Input,
  flags: Flags,
  options: BatchOptions & { isolate?: boolean },
): Promise<void> {
  const said = new Set<string>();
  function sayOnce(level: "info" | "warning", message: string): void {
    if (said.has(message) || said.size >= MAX_NOTICES || (level === "info" && options.quiet)) return;
    said.add(message);
    reportAboveBar(level, message);
  }
  function hear(event: Event): void {
    if (event.type === "warning") sayOnce("warning", event.message);
    if (event.type === "server" && event.message && isOptional(config, event.name)) sayOnce("warning", event.message);
  }
  const model = createThrottle((id, ms) =>
    sayOnce("warning", `${id} is at its rate limit. The batch pauses for ${formatWait(ms)}, and slows down.`),
  );

  async function work(shared: Host, signal: AbortSignal): Promise<void> {
    const { id, priced } = await shared.model(flags);
    if (options.maxTotalCost !== undefined && !priced) {
      throw new UsageError(
        `The price of ${id} is unknown, so --max-total-cost cannot be kept. Set model.price, or remove the limit.`,
      );
    }
    if (id.startsWith("script/"))
      sayOnce("info", "The model is scripted: its replies are fixed, and its calls are real.");
    const alone: HostOptions = { model, store: await shared.store() };
    const run: RunTask = async (task) => {
      if (!options.isolate) return runTask(shared, task, { ...flags, signal }, hear);
      const own = openHost(config, alone);
      return runTask(own, task, { ...flags, signal }, hear).finally(() => own.close());
    };
    await performBatch(input, options, run, signal);
  }

  rememberPlace(config);
  await withHost(config, work, { model, servers: options.isolate ? () => NO_SERVERS : undefined });
}

function isOptional({ servers }: Config, name: string): boolean {
  return servers.some((server) => server.name === name && server.optional);
}
