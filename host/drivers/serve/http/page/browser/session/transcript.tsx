import { useMemo } from "preact/hooks";
import { Time } from "../parts.tsx";
import { Markdown, Prose } from "../text/markdown.tsx";
import { Call, type CallContext } from "./call.tsx";
import type { Item } from "./conversation.ts";

export function Transcript({ items, context }: { items: Item[]; context: CallContext }) {
  return (
    <ol class="transcript stack" aria-label="Conversation">
      {items.map((item) => (
        <Row key={item.key} item={item} context={context} />
      ))}
    </ol>
  );
}

function Row({ item, context }: { item: Item; context: CallContext }) {
  return useMemo(() => <li>{contentOf(item, context)}</li>, [item, context]);
}

function contentOf(item: Item, context: CallContext) {
  switch (item.type) {
    case "prompt":
      return (
        <div class="said">
          <p class="facts">
            {item.user && <small>{item.user}</small>}
            <Time at={item.at} />
          </p>
          <Prose text={item.text} />
        </div>
      );
    case "text":
      return <Markdown text={item.text} />;
    case "thinking":
      return (
        <details class="aside">
          <summary>Thinking</summary>
          <Prose text={item.text} />
        </details>
      );
    case "call":
      return <Call item={item} context={context} />;
    case "note":
      return (
        <div class={item.tone ? `notice ${item.tone}` : "aside"}>
          <Prose text={item.text} />
        </div>
      );
  }
}
