import { useLayoutEffect } from "preact/hooks";

/** An element loses the focus when an update moves or removes it. This gives it back, or else to the fallback. */
export function useKeptFocus(fallback: () => HTMLElement | null | undefined): void {
  const before = document.activeElement;
  useLayoutEffect(() => {
    if (!(before instanceof HTMLElement) || before === document.body || document.activeElement !== document.body)
      return;
    (before.isConnected ? before : fallback())?.focus({ preventScroll: true });
  });
}
