import type { Writer } from "./writer.ts";

/** What an element hands down to those inside it. Each gets a copy, which it may change. */
export interface Context {
  out: Writer;
  /** Menus go here, to follow the page's own text. */
  menus: Writer;
  page: { base: URL };
  silent?: boolean;
  code?: { text: string; language: string };
  list?: { next: number | undefined };
  /** `filled` has, for each column, the first row that no cell from above reaches. */
  table?: { rows: number; cells: number; filled: number[] };
}

type Attributes = Record<string, string | undefined>;
type Close = (() => void) | undefined;

/** Merged cells are padded only up to here, so that they cannot blow the text up. */
const MAX_COLUMNS = 50;
const SILENT = /^(script|style|template|svg|iframe|select|button|canvas|audio|video)$/;
const PARAGRAPHS = /^(p|article|section|main|header|footer|aside|figure|form|details|dl|address|hr)$/;
const LINES = /^(div|br|dt|dd|summary|figcaption|caption|center|fieldset)$/;
const MARKS = new Map(Object.entries({ b: "**", strong: "**", i: "*", em: "*", code: "`", del: "~~", s: "~~" }));

/** Starts an element's Markdown, and returns what ends it. */
export function openElement(name: string, attributes: Attributes, context: Context): Close {
  context.silent ||= SILENT.test(name);
  if (context.silent) return undefined;
  if (context.code) return insideCode(name, attributes, context.code);
  if (name === "nav") context.out = context.menus;
  const { out } = context;
  const mark = MARKS.get(name);
  if (mark) return out.wrap(mark, mark);
  if (/^h[1-6]$/.test(name))
    return block(out, 2, () => [out.wrap(`${"#".repeat(Number(name[1]))} `, ""), out.oneLine()]);
  if (PARAGRAPHS.test(name) || name === "nav") return block(out, context.list ? 1 : 2);
  if (LINES.test(name)) return block(out, 1);
  return ELEMENTS.get(name)?.(attributes, context);
}

/** Sets an element apart by `lines`, with whatever `open` starts inside it. */
function block(out: Writer, lines: number, open: () => Close[] = () => []): Close {
  out.gap(lines);
  const closers = open();
  return () => {
    for (const close of closers) close?.();
    out.gap(lines);
  };
}

function list(context: Context, first: number | undefined): Close {
  const lines = context.list ? 1 : 2;
  context.list = { next: first };
  return block(context.out, lines);
}

function item(_: Attributes, { out, list }: Context): Close {
  const bullet = list?.next === undefined ? "- " : `${list.next++}. `;
  return block(out, 1, () => [out.nest(bullet, " ".repeat(bullet.length))]);
}

function table(_: Attributes, context: Context): Close {
  // Markdown has no table inside a table, so an inner one is only text.
  context.table = context.out.isInline() ? undefined : { rows: 0, cells: 0, filled: [] };
  return block(context.out, 2);
}

function row(_: Attributes, { out, table }: Context): Close {
  out.gap(1);
  if (!table) return undefined;
  table.cells = 0;
  return () => {
    out.gap(1);
    if (table.cells > 0 && table.rows++ === 0) out.write(`|${" --- |".repeat(table.cells)}`);
  };
}

/** Markdown has no merged cells, so empty ones keep each value under its heading. */
function cell({ colspan, rowspan }: Attributes, { out, table }: Context): Close {
  if (!table) return block(out, 1);
  out.words(table.cells === 0 ? "| " : " ");
  for (; (table.filled[table.cells] ?? 0) > table.rows; table.cells++) out.words("| ");
  const columns = Math.max(1, Math.min(Math.trunc(Number(colspan)) || 1, MAX_COLUMNS - table.cells));
  for (const end = table.cells + columns; table.cells < end; table.cells++) {
    if (table.cells < MAX_COLUMNS) table.filled[table.cells] = table.rows + (Number(rowspan) || 1);
  }
  const close = out.oneLine();
  return () => {
    out.words(" |".repeat(columns));
    close();
  };
}

function codeBlock(attributes: Attributes, context: Context): Close {
  const { out } = context;
  const code = { text: "", language: languageOf(attributes) };
  context.code = code;
  return block(out, 2, () => [
    () => {
      const fence = code.text.includes("```") ? "````" : "```";
      if (code.text.trim())
        out.write(`${fence}${code.language}\n${code.text.replace(/^\r?\n/, "").trimEnd()}\n${fence}`);
    },
  ]);
}

function insideCode(name: string, attributes: Attributes, code: { text: string; language: string }): Close {
  code.language ||= languageOf(attributes);
  const startsLine = (name === "div" || name === "code") && code.text !== "" && code.text.at(-1) !== "\n";
  if (name === "br" || startsLine) code.text += "\n";
  return undefined;
}

const languageOf = (attributes: Attributes) => /\blanguage-([\w+#-]+)/.exec(attributes.class ?? "")?.[1] ?? "";

/** A link's target in full, if it is one that could be fetched or written to. */
function addressOf(given: string | undefined, { page }: Context): URL | undefined {
  const url =
    given && !given.startsWith("#") && URL.canParse(given, page.base.href) ? new URL(given, page.base) : undefined;
  return url && /^(https?|mailto):$/.test(url.protocol) && url.href.length <= 2000 ? url : undefined;
}

function link({ href }: Attributes, context: Context): Close {
  const url = addressOf(href, context);
  if (!url) return undefined;
  const closers = [context.out.wrap("[", `](${url})`), context.out.oneLine()];
  return () => {
    for (const close of closers) close();
  };
}

function image({ src, alt = "" }: Attributes, context: Context): Close {
  if (alt.trim()) context.out.words(`![${alt}](${addressOf(src, context) ?? ""})`);
  return undefined;
}

function base({ href }: Attributes, context: Context): Close {
  context.page.base = addressOf(href, context) ?? context.page.base;
  return undefined;
}

const ELEMENTS = new Map<string, (attributes: Attributes, context: Context) => Close>([
  ["title", (_, { out }) => block(out, 2, () => [out.wrap("Title: ", "")])],
  ["blockquote", (_, { out }) => block(out, 2, () => [out.nest("> ", "> ")])],
  ["sup", (_, { out }) => out.wrap("^", "")],
  ["ul", (_, context) => list(context, undefined)],
  ["ol", ({ start }, context) => list(context, Number(start) || 1)],
  ["li", item],
  ["table", table],
  ["tr", row],
  ["th", cell],
  ["td", cell],
  ["pre", codeBlock],
  ["a", link],
  ["img", image],
  ["base", base],
]);
