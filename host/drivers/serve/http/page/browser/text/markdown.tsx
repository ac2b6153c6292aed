import MarkdownIt, { type Token } from "markdown-it";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { escapeControls } from "../../../../../../base/escape-controls.ts";
import { OutsideLink } from "./outside-link.tsx";

/** A longer text is shown as it is, since a reply is parsed again as it grows. */
const MAX_PARSED = 100_000;

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });

/** The parser's tokens become elements, so no text is ever read as HTML. */
export function Markdown({ text }: { text: string }) {
  return useMemo(() => {
    if (text.length > MAX_PARSED) return <Prose text={text} />;
    return <div class="markdown">{toElements(parser.parse(text, {}))}</div>;
  }, [text]);
}

/** Text as it was typed. */
export function Prose({ text }: { text: string }) {
  return <p class="prose">{escapeControls(text.replaceAll("\r\n", "\n"))}</p>;
}

function toElements(tokens: Token[]): ComponentChildren[] {
  const outer: { token: Token; siblings: ComponentChildren[] }[] = [];
  let children: ComponentChildren[] = [];
  for (const token of tokens) {
    if (token.nesting === 0) children.push(toLeaf(token));
    else if (token.nesting === 1) {
      outer.push({ token, siblings: children });
      children = [];
    } else {
      const { token: opening = token, siblings = [] } = outer.pop() ?? {};
      siblings.push(toParent(opening, children));
      children = siblings;
    }
  }
  return children;
}

function toLeaf(token: Token): ComponentChildren {
  const text = escapeControls(token.content);
  switch (token.type) {
    case "inline":
      return toElements(token.children ?? []);
    case "code_inline":
      return <code>{text}</code>;
    case "fence":
    case "code_block":
      return <pre class="code">{text}</pre>;
    case "softbreak":
    case "hardbreak":
    case "hr":
      return h(token.tag, null);
    case "image":
      return <OutsideLink href={String(token.attrGet("src"))}>[Image{text && `: ${text}`}]</OutsideLink>;
    default:
      return text;
  }
}

function toParent(token: Token, children: ComponentChildren[]): ComponentChildren {
  if (token.hidden) return children;
  switch (token.type) {
    case "link_open":
      return <OutsideLink href={String(token.attrGet("href"))}>{children}</OutsideLink>;
    case "heading_open":
      // They rank below the page's own headings.
      return h(`h${Math.min(6, token.markup.length + 2)}`, null, children);
    case "ordered_list_open":
      return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
    case "table_open":
      return <div class="wide">{h("table", null, children)}</div>;
    default:
      // The parser's one style is the alignment of a table's cell.
      return h(token.tag, { style: token.attrGet("style") }, children);
  }
}
