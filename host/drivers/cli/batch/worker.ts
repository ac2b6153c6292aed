import type { Config } from "../../../../config/types.ts";
import { postgresStore } from "../../../adapters/store/postgres/store.ts";
import { tasksIn } from "../../../adapters/store/postgres/tasks.ts";
import { unlessAborted } from "../../../base/abort.ts";
import { messageOf } from "../../../base/errors.ts";
import type { Host } from "../../../runtime/api.ts";
import { requiredFailures } from "../../../runtime/server-failures.ts";
import { currentAttempt, type WorkerContext } from "../../batch/temporal/activity.ts";
import { GRACE_SECONDS, openWorker, type WorkerOptions } from "../../batch/temporal/worker.ts";
import { createServiceWork } from "../../serve/http/cluster/work.ts";
import { EXIT_CODES } from "../run/ending.ts";
import { report } from "../terminal.ts";
import { carryOnAnswered } from "./answered.ts";
import { type Runner, withRunner } from "./runner.ts";

export interface Options extends WorkerOptions {
  isolate?: boolean;
  quiet?: boolean;
}

/** Does tasks from Temporal, with this machine's config, credentials and workspace, until it is told to stop. */
export async function serveTasks(config: Config, options: Options): Promise<void> {
  const store = await postgresStore(config.state, currentAttempt);
  const tell = (message: string) => options.quiet || report("info", message);

  const stopped = new AbortController();
  const doServiceRun = createServiceWork(store.database, stopped.signal, (error) =>
    report("warning", messageOf(error)),
  );

  function contextOf(runner: Runner): WorkerContext {
    return {
      tasks: tasksIn(store.database),
      mask: runner.host.mask,
      warn: (message) => report("warning", message),
      serve: (ticket, signal) => runner.onHost((host) => doServiceRun(host, ticket, signal)),
      async run({ task, flags, needsPrice }, signal) {
        await runner.checkModel(flags, needsPrice);
        const result = await runner.run(task, flags, signal);
        tell(`${result.session} ${result.stop}`);
        return result;
      },
    };
  }

  async function serve(runner: Runner, interrupt: AbortSignal): Promise<void> {
    // A worker that can do no task must take none.
    await runner.checkModel({}, false);
    if (!(await unlessAborted(serversStart(runner.host), interrupt))) return;
    const work = await openWorker(options, config.env, contextOf(runner));
    tell(
      `Taking tasks from the queue "${options.taskQueue}", ${options.concurrency} at a time, in ${config.workspace}.`,
    );
    interrupt.addEventListener("abort", () =>
      tell(
        `Stopping. Tasks have ${GRACE_SECONDS}s to end, and then go to another worker. Interrupt again to stop now.`,
      ),
    );
    void carryOnAnswered(runner, store.database, interrupt, tell);
    await work(interrupt).finally(() => stopped.abort());
  }

  await withRunner(config, { isolate: options.isolate, store }, serve).finally(store.close);
}

async function serversStart({ servers }: Host): Promise<boolean> {
  await Promise.all(servers.map((server) => server.list()));
  const failed = requiredFailures(servers);
  for (const message of failed) report("error", message);
  if (failed.length > 0) process.exitCode = EXIT_CODES.server_failed;
  return failed.length === 0;
}
