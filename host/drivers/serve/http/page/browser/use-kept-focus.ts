import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/**
 * An element in `part` loses the focus when an update moves or removes it. This gives it back, or else gives it to
 * what `fallback` selects there, or to the part itself.
 */
export function useKeptFocus(part: RefObject<HTMLElement | null>, fallback?: string): void {
  const before = document.activeElement;
  const wasInside = before instanceof HTMLElement && part.current?.contains(before);
  useLayoutEffect(() => {
    if (!wasInside || document.activeElement !== document.body) return;
    const next = before.isConnected ? before : fallback && part.current?.querySelector<HTMLElement>(fallback);
    (next || part.current)?.focus({ preventScroll: true });
  });
}
