import { setMaxListeners } from "node:events";

/** A controller that also aborts with its parent. `release` unhooks it, so that a long-lived parent does not hold it. */
export function childController(parent: AbortSignal | undefined): AbortController & { release(): void } {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const follow = () => controller.abort(parent?.reason);
  if (parent?.aborted) follow();
  parent?.addEventListener("abort", follow);
  return Object.assign(controller, { release: () => parent?.removeEventListener("abort", follow) });
}

/** The work's value, or `undefined` if it is still going `graceMs` after the signal aborts. */
export function unlessAborted<Value>(
  work: Promise<Value>,
  signal: AbortSignal,
  graceMs = 0,
): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const giveUp = () => {
      timer = setTimeout(() => resolve(undefined), graceMs);
    };
    if (signal.aborted) giveUp();
    else signal.addEventListener("abort", giveUp);
    work.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    });
  });
}
