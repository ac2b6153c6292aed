import { useState } from "preact/hooks";
import { oneLine } from "../../../../../../base/clip.ts";
import { stringifyJson } from "../../../../../../base/json.ts";
import { describeCall } from "../../../../../describe.ts";
import { formatDuration } from "../../../../../report/page/format.ts";
import { AppPanel } from "../../../apps/browser/app-panel.tsx";
import { Badge } from "../parts.tsx";
import { Exact } from "../text/exact.tsx";
import type { CallItem } from "./conversation.ts";

export interface CallContext {
  session: string;
  /** The status of a call that has no result. */
  openStatus: "running" | "waiting" | "unfinished";
  /** Puts a text in the box for the reply. */
  propose(text: string): void;
}

export function Call({ item, context }: { item: CallItem; context: CallContext }) {
  const { tool, arguments: args, parent, progress, result } = item;
  const [isOpen, setOpen] = useState(false);
  const amount = progress?.total ? `${progress.progress} of ${progress.total}` : progress?.progress;
  const remark = result ? result.isError && result.text : (progress?.message ?? amount?.toString());
  return (
    <>
      <details class={parent ? "call nested" : "call"} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <span class="code">
            <Exact text={describeCall(tool, args)} />
          </span>
          {result && result.durationMs > 0 && <small>{formatDuration(result.durationMs)}</small>}
          <Badge status={result?.status ?? context.openStatus} />
        </summary>
        {isOpen && (
          <div class="stack">
            <Block title="Arguments" text={stringifyJson(args, null, 2)} />
            {result && <Block title="Result" text={result.text.replaceAll("\r\n", "\n") || "(no text)"} />}
          </div>
        )}
      </details>
      {remark && !isOpen && (
        <p class="remark aside">
          <Exact text={oneLine(remark, 200)} />
        </p>
      )}
      {result?.app && <AppPanel session={context.session} call={result.call} tool={tool} propose={context.propose} />}
    </>
  );
}

function Block({ title, text }: { title: string; text: string }) {
  return (
    <>
      <small>{title}</small>
      <pre class="code">
        <Exact text={text} />
      </pre>
    </>
  );
}
