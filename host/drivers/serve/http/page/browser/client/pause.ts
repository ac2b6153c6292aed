/** Waits for a while, or until the tab is shown or hidden, or the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const over = new AbortController();
    const timer = setTimeout(finish, ms);
    function finish(): void {
      clearTimeout(timer);
      over.abort();
      resolve();
    }
    document.addEventListener("visibilitychange", finish, { signal: over.signal });
    signal.addEventListener("abort", finish, { signal: over.signal });
    if (signal.aborted) finish();
  });
}
