import { setTimeout as sleep } from "node:timers/promises";

/** Does some work again and again, with a pause before each time, until the signal aborts. It keeps no process alive. */
export async function repeat(
  pauseMs: () => number,
  signal: AbortSignal,
  work: () => Promise<unknown>,
  onError: (error: unknown) => void,
): Promise<void> {
  while (await sleep(pauseMs(), true, { signal, ref: false }).catch(() => false)) {
    await work().catch((error: unknown) => signal.aborted || onError(error));
  }
}
