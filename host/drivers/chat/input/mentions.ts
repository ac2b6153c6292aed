import { expandHome, kindAt } from "../../../../config/paths.ts";
import { isWithin, realPath } from "../../../base/paths.ts";
import { count } from "../../../base/units.ts";
import { type Part, textPart } from "../../../core/content.ts";
import type { Host } from "../../../runtime/api.ts";
import { asAttachment } from "../../attachment.ts";
import { readAttachments } from "../../cli/attach.ts";
import { type Excerpt, LINE_RANGE, listFolder, readLineRange } from "./excerpts.ts";
import { meaningsOf } from "./typed-path.ts";

/** `@name` or `@"a name"`, but not the middle of an e-mail address. */
const MENTION = /(?<![\w.@/])@(?:"([^"\n]+)"((?::|#L)\d+(?:-L?\d+)?)?|([^\s，。；：！？、）]+))/g;

/** A file or a server's resource, or with `read` a part of a file or a folder. */
interface Mention {
  name: string;
  path: string;
  read?(): Excerpt | Promise<Excerpt>;
}

/**
 * What a message mentions, with a label for each. Any other `@word` is only text.
 * `inWorkspace` is text that the user did not write, whose mentions reach only the workspace's own files.
 */
export async function readMentions(
  text: string,
  host: Host,
  { attached = [], inWorkspace = "" }: { attached?: string[]; inWorkspace?: string } = {},
): Promise<{ parts: Part[]; labels: string[] }> {
  const isInside = ({ path }: Mention) => kindAt(path) && isWithin(realPath(host.config.workspace), realPath(path));
  const found: Mention[] = [
    ...attached.map((name) => ({ name, path: name })),
    ...mentionsIn(text, host, (path) => meaningsOf(path, host.config)),
    ...mentionsIn(inWorkspace, host).filter(isInside),
  ];
  const mentions = new Map(found.map((mention) => [mention.name, mention]));
  const labels: string[] = [];
  const parts = await readAttachments(mentions.keys(), host, async (name, readWhole) => {
    const { path = name, read } = mentions.get(name) ?? {};
    const excerpt = await read?.();
    const label = excerpt && `${path} (${excerpt.extent})`;
    const own = excerpt && label ? [asAttachment(textPart(excerpt.text), label, host.mask)] : await readWhole();
    labels.push(label ?? `${name} (${own.map(describePart).join(", ") || "empty"})`);
    return own;
  });
  return { parts, labels };
}

/** A text's two tags, and the line break that ends it, are not counted. */
function describePart(part: Part): string {
  if (part.type !== "text") return part.type === "image" ? "image" : "PDF";
  return count(part.text.replace(/\n?\n<\/file>$/, "").split("\n").length - 1, "line");
}

function mentionsIn(text: string, { servers, config }: Host, meanings = (path: string) => [path]): Mention[] {
  return [...text.matchAll(MENTION)].flatMap(([, quoted, range = "", bare = ""]) => {
    const trimmed = quoted ? quoted + range : bare.replace(/('s)?[.,;:!?)\]'"`]*$/, "");
    // "@." or "@/" in a sentence is no folder.
    const names = [quoted ? trimmed : bare, trimmed].filter((name) => !/^[~./]*$/.test(name) || name === "./");
    const local = names
      .flatMap((name) => meanings(expandHome(name, config.env)))
      .map(findLocal)
      .find(Boolean);
    return local ?? (servers.some(({ name }) => trimmed.startsWith(`${name}:`)) ? { name: trimmed, path: "" } : []);
  });
}

function findLocal(name: string): Mention | undefined {
  const kind = kindAt(name);
  if (kind) return { name, path: name, read: kind === "folder" ? () => listFolder(name) : undefined };
  const [, from, to = from] = LINE_RANGE.exec(name) ?? [];
  const path = name.replace(LINE_RANGE, "");
  if (!from || kindAt(path) !== "file") return undefined;
  return { name, path, read: () => readLineRange(path, Number(from), Number(to)) };
}
