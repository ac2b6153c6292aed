import type { CallToolResult } from "@modelcontextprotocol/server";
import type { CookieJar } from "tough-cookie";
import { head } from "../../host/base/clip.ts";
import { imageType } from "../../host/base/image.ts";
import type { ServerEnvironment } from "../environment.ts";
import { MAX_BODY_BYTES } from "../http.ts";
import { imageResult } from "../image.ts";
import { PAGE_BYTES } from "../text.ts";
import { type Download, download, parseUrl } from "./download.ts";
import type { Guard } from "./guard.ts";

const PAGES_KEPT = 8;
const TEXT_TYPE = /^text\/|json|xml$|javascript|yaml|toml/;

/** Reads pages in parts. The later parts come from the same download as the first, so they fit together. */
export function createReader(host: ServerEnvironment, guard: Guard) {
  const recent = new Map<string, string>();
  /** The cookies of a chain of redirects that was handed back, by the URL with which it goes on. */
  const jars = new Map<string, CookieJar>();

  return async (given: string, offset: number, signal: AbortSignal): Promise<string | CallToolResult> => {
    const url = parseUrl(given);
    const kept = offset > 0 && recent.get(url.href);
    if (kept) return part(kept, offset);

    const jar = jars.get(url.href);
    jars.delete(url.href);
    const got = await download(host, guard, { url, jar }, signal);
    if ("movedTo" in got) {
      if (got.jar) remember(jars, got.movedTo, got.jar);
      return `${url} redirects to another site: ${got.movedTo}\nFetch that URL to follow it.`;
    }
    if (got.status >= 400) {
      const said = await textOf(got, signal).catch(() => "");
      throw new Error(`${got.url} answered HTTP ${got.status}.\n${head(said, 1000)}`.trim());
    }
    const mimeType = imageType(got.bytes);
    if (mimeType && !got.cut) return imageResult(got.bytes, mimeType);

    const text = withNotes(url, got, await textOf(got, signal));
    remember(recent, url, text);
    return part(text, offset);
  };
}

function remember<Value>(newest: Map<string, Value>, { href }: URL, value: Value): void {
  newest.delete(href);
  newest.set(href, value);
  for (const oldest of [...newest.keys()].slice(0, -PAGES_KEPT)) newest.delete(oldest);
}

async function textOf({ url, contentType, bytes }: Download, signal: AbortSignal): Promise<string> {
  const type = contentType.replace(/;.*/, "").trim().toLowerCase();
  const isUnnamed = type === "" || type === "application/octet-stream";
  if (isUnnamed ? bytes.subarray(0, 8000).includes(0) : !TEXT_TYPE.test(type)) {
    throw new Error(
      `${url} is ${type || "binary"}. Only web pages, text, and images of up to ${MAX_BODY_BYTES / 1e6} MB can be read.`,
    );
  }
  const isHtml =
    type.includes("html") || (isUnnamed && /^\s*<(!doctype )?html/i.test(bytes.toString("latin1", 0, 200)));
  const { decode } = await import("./decode.ts");
  const text = decode(bytes, contentType, isHtml || type.endsWith("xml"));
  return isHtml ? (await import("./markdown.ts")).toMarkdown(text, url, signal) : text;
}

function withNotes(asked: URL, got: Download, text: string): string {
  return [
    got.url.href !== asked.href && `[Redirected to ${got.url}]`,
    text.trim() === "" ? "[The page has no text. It may need JavaScript, which is not run.]" : text,
    got.cut && `[The rest is missing: only the first ${MAX_BODY_BYTES / 1e6} MB are downloaded.]`,
  ]
    .filter(Boolean)
    .join("\n");
}

function part(text: string, offset: number): string {
  if (offset >= text.length)
    throw new Error(`offset ${offset} is past the end: the page has ${text.length} characters.`);
  const room = head(text.slice(offset), PAGE_BYTES);
  if (offset + room.length === text.length) return room;
  const lineEnd = room.lastIndexOf("\n") + 1;
  const shown = lineEnd > room.length / 2 ? room.slice(0, lineEnd) : room;
  const end = offset + shown.length;
  return `${shown}\n[Characters ${offset}-${end} of ${text.length}. For more, use offset ${end}.]`;
}
