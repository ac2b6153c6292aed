import { useMemo } from "preact/hooks";
import type { Preview } from "../../../../../preview/call.ts";
import { Exact } from "../text/exact.tsx";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** What a call will do. Lines wrap and the box never scrolls, so no part of it can lie out of sight. */
export function CallPreview({ kind, text }: Pick<Preview, "kind" | "text">) {
  return useMemo(() => {
    const kindOf = (line: string, index: number) => (index < 2 ? "file" : LINE_KINDS[line.charAt(0)]);
    return (
      <div class={`preview code ${kind}`}>
        {text.split("\n").map((line, index) => (
          <div key={index} class={kind === "diff" ? kindOf(line, index) : undefined}>
            <Exact text={line} />
          </div>
        ))}
      </div>
    );
  }, [kind, text]);
}
