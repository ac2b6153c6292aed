import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatMinute } from "../../../../describe.ts";

const TONES: Record<string, string> = {
  completed: "ok",
  ok: "ok",
  running: "model",
  waiting: "waiting",
  interrupted: "plain",
  not_started: "plain",
  unfinished: "plain",
  unknown: "warn",
};

/** The status of a session or of a call. */
export function Badge({ status }: { status: string }) {
  return <span class={`badge ${TONES[status] ?? "bad"}`}>{status.replaceAll("_", " ")}</span>;
}

export function Alert({ text }: { text: string | undefined }) {
  if (!text) return null;
  return (
    <p class="notice bad" role="alert">
      {text}
    </p>
  );
}

export function Time({ at }: { at: number }) {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  const text = isToday
    ? date.toLocaleTimeString(undefined, { timeStyle: "short" })
    : date.toLocaleDateString(undefined, { dateStyle: "medium" });
  return (
    <time dateTime={date.toISOString()} title={formatMinute(at)}>
      {text}
    </time>
  );
}

/** A view's heading. It takes the focus as the view opens, so that a keyboard starts from there. */
export function Heading({ children, isHidden }: { children: ComponentChildren; isHidden?: boolean }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <h1 ref={heading} tabIndex={-1} class={isHidden ? "unseen" : undefined}>
      {children}
    </h1>
  );
}
