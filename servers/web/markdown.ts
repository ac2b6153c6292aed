import { NodeHtmlMarkdown } from "node-html-markdown";

export function toMarkdown(html: string, url: URL): string {
  return NodeHtmlMarkdown.translate(html);
}
