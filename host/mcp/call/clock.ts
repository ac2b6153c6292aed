import { formatDuration } from "../../../config/duration.ts";
import { childController } from "../../core/abort.ts";

/** However much progress a call reports, it may take only this many times its time-out. */
const CAP_FACTOR = 30;

/** A call's time limit. */
export interface Clock {
  /** Aborts with the caller's signal, or when time is up. */
  signal: AbortSignal;
  /** Once time is up, a clause that says so. */
  expired(): string | undefined;
  /** Progress was made: the time-out starts again. */
  tick(): void;
  /** Stands still while a person is being asked. */
  pauseFor<Value>(wait: Promise<Value>): Promise<Value>;
  stop(): void;
}

export function startClock(timeout: number, caller: AbortSignal): Clock {
  const controller = childController(caller);
  let cap = Date.now() + CAP_FACTOR * timeout;
  let timer: NodeJS.Timeout | undefined;
  let expired: string | undefined;
  let holds = 0;

  function tick(): void {
    clearTimeout(timer);
    if (holds > 0) return;
    const left = cap - Date.now();
    const expire = () => {
      expired =
        left < timeout
          ? `was still at work after ${formatDuration(CAP_FACTOR * timeout)}`
          : `gave no answer or progress for ${formatDuration(timeout)}`;
      controller.abort("Timed out");
    };
    timer = setTimeout(expire, Math.max(0, Math.min(timeout, left)));
  }

  tick();
  return {
    signal: controller.signal,
    expired: () => expired,
    tick,
    pauseFor(wait) {
      const from = Date.now();
      holds++;
      tick();
      return wait.finally(() => {
        cap += Date.now() - from;
        holds--;
        tick();
      });
    },
    stop() {
      holds = Infinity;
      tick();
      controller.release();
    },
  };
}
