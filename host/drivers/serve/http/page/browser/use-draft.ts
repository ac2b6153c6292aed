import { useRef, useState } from "preact/hooks";
import { readStored, writeStored } from "./client/storage.ts";
import { usePage } from "./context.ts";

export type Draft = ReturnType<typeof useDraft>;

/** A text that outlasts a reload. Its `id` changes with it, so the service can tell a second try from a new prompt. */
export function useDraft(name: string) {
  const key = `draft ${usePage().user} ${name}`;
  const [stored, setStored] = useState(() => readStored(key));
  const latest = useRef(stored);

  function set(text: string): void {
    latest.current = text && `${crypto.getRandomValues(new Uint32Array(4)).join("-")} ${text}`;
    writeStored(key, latest.current);
    setStored(latest.current);
  }

  return {
    ...parse(stored),
    set,
    append: (text: string) => set([parse(latest.current).text, text].filter(Boolean).join("\n\n")),
    /** Removes a text that was sent, and keeps what has been typed since. */
    remove(sent: string) {
      const { text } = parse(latest.current);
      if (text.startsWith(sent)) set(text.slice(sent.length).trimStart());
    },
  };
}

function parse(stored: string): { id: string; text: string } {
  const gap = stored.indexOf(" ");
  return { id: stored.slice(0, gap), text: stored.slice(gap + 1) };
}
