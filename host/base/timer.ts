/** The longest delay that `setTimeout` takes. With a longer one it fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A timer counts in steps of this length. Of one that takes twice as long, only the time spent computing counts. */
const STEP_MS = 250;

export interface Timer {
  /** Starts the count again from zero. */
  refresh(): void;
  /** Stops the count, and keeps what is left for `resume`. */
  pause(): void;
  resume(): void;
  clear(): void;
}

/**
 * A time-out that counts only the time in which this process could have heard an answer. After SIGSTOP or a sleeping
 * laptop, `setTimeout` would fire before the answer that came meanwhile has been read. Time in which the process is busy
 * does count, or a server that floods it would put its own time-out off for ever.
 */
export function startTimer(ms: number, onTimeout: () => void): Timer {
  let left = ms;
  let over = false;
  let step: { handle: NodeJS.Timeout; length: number; from: number; cpu: NodeJS.CpuUsage } | undefined;

  function resume(): void {
    if (over || step) return;
    const length = Math.min(left, STEP_MS);
    step = { handle: setTimeout(endStep, length), length, from: performance.now(), cpu: process.cpuUsage() };
  }

  function pause(): void {
    if (!step) return;
    clearTimeout(step.handle);
    const elapsed = performance.now() - step.from;
    left -= elapsed < step.length + STEP_MS ? elapsed : Math.min(elapsed, process.cpuUsage(step.cpu).user / 1000);
    left = Math.min(left, ms);
    step = undefined;
  }

  function endStep(): void {
    pause();
    if (left > 0) {
      resume();
      return;
    }
    // The extra turn lets in what is waiting to be read.
    setImmediate(() => {
      if (over || left > 0) return;
      over = true;
      onTimeout();
    });
  }

  resume();
  return {
    pause,
    resume,
    refresh() {
      // It comes with every piece of a stream, so the step under way is left to run, and its past is given back.
      left = ms + (step ? performance.now() - step.from : 0);
      resume();
    },
    clear() {
      pause();
      over = true;
    },
  };
}

/** Runs `work` with a signal that aborts after `ms`, as counted by `startTimer`. */
export async function withTimeout<Result>(ms: number, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const timer = startTimer(ms, () => controller.abort(new DOMException("The operation timed out", "TimeoutError")));
  try {
    return await work(controller.signal);
  } finally {
    timer.clear();
  }
}

/** Waits at most `ms` for a promise to resolve or reject, and returns whether it did. */
export function atMost(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = startTimer(ms, () => resolve(false));
    const done = () => {
      timer.clear();
      resolve(true);
    };
    work.then(done, done);
  });
}
