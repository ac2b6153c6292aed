const SETTLE_MS = 50;
const LONGEST_PAUSE_MS = 30_000;

export interface ChangeWatch {
  /** The list may have changed. */
  recheck(): void;
  /** A tool was called, which is when lists change, so the next look comes promptly. */
  afterCall(): void;
}

/**
 * Tells when a list really differs from the one last seen, which at the start is `first`. It looks less often after each false alarm,
 * since a few servers announce a change whenever they are listed.
 */
export function watchList(
  list: () => Promise<unknown>,
  onChange: () => void,
  signal: AbortSignal,
  first?: unknown,
): ChangeWatch {
  let known: string | undefined = JSON.stringify(first);
  let pause = SETTLE_MS;
  let timer: NodeJS.Timeout | undefined;

  async function look(): Promise<void> {
    timer = undefined;
    if (signal.aborted) return;
    const now = await list().then(JSON.stringify, () => known);
    pause = now === known ? Math.min(pause * 2, LONGEST_PAUSE_MS) : SETTLE_MS;
    if (now === known) return;
    known = now;
    onChange();
  }

  function recheck(): void {
    timer ??= setTimeout(look, pause).unref();
  }

  return {
    recheck,
    afterCall() {
      const due = timer !== undefined;
      clearTimeout(timer);
      timer = undefined;
      pause = SETTLE_MS;
      if (due) recheck();
    },
  };
}
