import { setImmediate as nextTurn } from "node:timers/promises";
import { Parser } from "htmlparser2";
import { type Context, openElement } from "./elements.ts";
import { createWriter } from "./writer.ts";

const CHUNK = 8192;
const MAX_SECONDS = 10;

/** Converts a piece at a time, so that a large page does not stall a host that shares the process. */
export async function toMarkdown(html: string, url: URL, signal: AbortSignal): Promise<string> {
  const [body, menus] = [createWriter(), createWriter()];
  const stack: { context: Context; close?: () => void }[] = [];
  const root: Context = { out: body, menus, page: { base: url } };
  const current = () => stack.at(-1)?.context ?? root;

  const parser = new Parser({
    onopentag(name, attributes) {
      const context = { ...current() };
      stack.push({ context, close: openElement(name, attributes, context) });
    },
    onclosetag: () => stack.pop()?.close?.(),
    ontext(text) {
      const { out, silent, code, table } = current();
      if (silent) return;
      if (code) code.text += text;
      else out.words(table && out.isInline() ? text.replaceAll("|", "\\|") : text);
    },
  });

  const deadline = performance.now() + MAX_SECONDS * 1000;
  let done = 0;
  for (; done < html.length && performance.now() < deadline; done += CHUNK) {
    parser.write(html.slice(done, done + CHUNK));
    await nextTurn(undefined, { signal });
  }
  parser.end();
  const cut = done < html.length && "[The rest of the page took too long to convert.]";
  return [body.text(), menus.text() && `[Navigation]\n${menus.text()}`, cut].filter(Boolean).join("\n\n");
}
