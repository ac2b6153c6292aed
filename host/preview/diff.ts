import { readFileSync, statSync } from "node:fs";
import { parseArgs } from "node:util";
import { structuredPatch } from "diff";
import type { Config, ServerConfig } from "../../config/types.ts";
import { applyEdit, type Edit } from "../../servers/filesystem/edit.ts";
import { createScope } from "../../servers/filesystem/scope.ts";
import type { Kit } from "../../servers/kit.ts";
import { wordsOf } from "../calls/rules/kinds/reading.ts";
import { attempt, placeOf, targetsOf, within } from "../calls/rules/place.ts";
import { builtinOf } from "../calls/rules/policy.ts";
import { isObject, type JsonObject } from "../core/content.ts";
import type { Approval } from "../core/question.ts";
import type { Mask } from "../core/secrets.ts";
import type { Preview } from "./call.ts";

const MAX_BYTES = 2_000_000;
const MAX_CHANGED_LINES = 2000;
const PATH_ARGUMENT = /^(relative_?)?(path|file|file_?path|file_?name)$/i;

/** `shown` names the arguments that the text accounts for. */
type Diff = Omit<Preview, "kind"> & { shown: string[] };
type Asked = Pick<Approval, "tool" | "arguments">;
type Write = { shown: string[] } & ({ content: string } | { edits: Edit[] });

/** A unified diff, if the call looks like a write or an edit. */
export function previewDiff(approval: Asked, config: Config, mask: Mask): Diff | undefined {
  const args = approval.arguments;
  const pathName = nameOf(args, PATH_ARGUMENT);
  const write = pathName && writeIn(approval);
  if (!write) return undefined;
  const spelling = String(args[pathName]);
  const label = mask(spelling.includes("\n") ? JSON.stringify(spelling) : spelling);
  const shown = [pathName, ...write.shown];

  const server = config.servers.findLast(({ name }) => approval.tool.startsWith(`${name}__`));
  const path = server && attempt(() => locate(spelling, server, config));
  const old = path ? attempt(() => contentOf(path)) : undefined;
  const next = "content" in write ? write.content : old && attempt(() => edited(old, write.edits));
  if (path && old !== undefined && next !== undefined && (old !== null || "content" in write)) {
    const change = { path, before: mask(old ?? ""), after: mask(next ?? "") };
    const same = next === (old ?? "") ? "(no change in content)" : "(only a secret changes)";
    const header = `--- ${old === null ? "/dev/null" : label}\n+++ ${label}`;
    return { shown, change, text: `${header}\n${hunks(change.before, change.after) || same}` };
  }

  const passages = passagesOf(approval);
  const note = "content" in write ? "whatever the file holds now is not shown" : "only the passage is shown";
  const body = passages.map((edit) => `@@ ${note} @@\n${replacement(mask(edit.old_text), mask(edit.new_text))}`);
  return { shown, text: [`--- ${label}`, `+++ ${label}`, ...body].join("\n") };
}

/** What a write or an edit replaces, by its arguments alone. Any other call has none. */
export function passagesOf(call: Asked): Edit[] {
  const write = nameOf(call.arguments, PATH_ARGUMENT) && writeIn(call);
  if (!write) return [];
  return "content" in write ? [{ old_text: "", new_text: write.content, replace_all: false }] : write.edits;
}

function nameOf(args: JsonObject, pattern: RegExp): string | undefined {
  return Object.keys(args).find((name) => pattern.test(name) && typeof args[name] === "string");
}

function writeIn({ tool, arguments: args }: Asked): Write | undefined {
  const single = editIn(args);
  if (single) return { shown: single.shown, edits: [single.edit] };
  if (Array.isArray(args.edits) && args.edits.length > 0) {
    // An entry with a key that we would not show is left to the plain listing.
    const edits = args.edits.map((entry) => {
      const found = isObject(entry) ? editIn(entry) : undefined;
      return found?.shown.length === Object.keys(entry ?? {}).length ? found?.edit : undefined;
    });
    return edits.every((edit) => edit !== undefined) ? { shown: ["edits"], edits } : undefined;
  }
  const content = nameOf(args, /^(contents?|text|file_?text)$/i);
  const replaces = wordsOf(tool).some((word) => /^(write|create|save|overwrite)$/.test(word));
  const appends = args.append === true || args.mode === "append";
  return content && replaces && !appends ? { shown: [content], content: String(args[content]) } : undefined;
}

function editIn(args: JsonObject): { shown: string[]; edit: Edit } | undefined {
  const [from, to] = [nameOf(args, /^old_?(text|str|string)$/i), nameOf(args, /^new_?(text|str|string)$/i)];
  if (!from || !to) return undefined;
  const edit = { old_text: String(args[from]), new_text: String(args[to]), replace_all: args.replace_all === true };
  return { shown: [from, to], edit };
}

/** The file that the server would write, unless that is unclear or the server cannot see it. */
function locate(spelling: string, server: ServerConfig, config: Config): string | undefined {
  const place = placeOf(server, config);
  const { transport } = server;
  if (transport.type === "builtin" && builtinOf(server) === "filesystem") {
    const options = { hide: { type: "string", multiple: true } } as const;
    const { values, positionals } = parseArgs({ args: transport.args, options, allowPositionals: true });
    const roots = (positionals.length > 0 ? positionals : ["."]).flatMap((root) => targetsOf(root, place));
    return createScope({ cwd: transport.cwd, env: config.env } as Kit, roots, values.hide ?? []).target(spelling);
  }
  const paths = new Set([place.folder, ...place.given].flatMap((folder) => targetsOf(spelling, place, folder)));
  const [path] = paths;
  if (place.remote || !path || paths.size > 1) return undefined;
  const hidden = server.sandbox?.hide.flatMap((folder) => targetsOf(folder, place)) ?? [];
  return hidden.some((folder) => within(folder, path) !== undefined) ? undefined : path;
}

/** `null` if there is no such file, and nothing if it is not text of a modest size. */
function contentOf(path: string): string | null | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  const text = stats.isFile() && stats.size <= MAX_BYTES ? readFileSync(path, "utf8") : undefined;
  return text?.includes("\0") ? undefined : text;
}

function edited(content: string, edits: Edit[]): string | undefined {
  if (edits.some((edit) => edit.old_text === "")) return undefined;
  return edits.reduce((text, edit) => applyEdit(Buffer.from(text), edit).content.toString(), content);
}

/** Carriage returns are left in only where they say something: a change of line endings, or a mix of them. */
function withoutCrlf(before: string, after: string): [string, string] {
  if ([before, after].some((text) => /(?<!\r)\n/.test(text))) return [before, after];
  return [before.replaceAll("\r\n", "\n"), after.replaceAll("\r\n", "\n")];
}

export function hunks(before: string, after: string): string {
  const options = { context: 3, maxEditLength: MAX_CHANGED_LINES, timeout: 1000 };
  const patch = structuredPatch("", "", ...withoutCrlf(before, after), undefined, undefined, options);
  if (!patch) return `@@ too many changes to align @@\n${replacement(before, after)}`;
  const range = (start: number, lines: number) => `${lines === 0 ? start - 1 : start},${lines}`;
  return patch.hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...lines.map((line) => (line.startsWith(" ") ? line.replace(/\r$/, "") : line)),
    ])
    .join("\n");
}

/** The new text comes first where both are long, since it is what must not be cut. */
function replacement(before: string, after: string): string {
  const marked = (sign: string, text: string) =>
    text ? [sign + text.replace(/\n$/, "").replaceAll("\n", `\n${sign}`)] : [];
  const [removed, added] = withoutCrlf(before, after);
  const blocks = [...marked("-", removed), ...marked("+", added)];
  return (before.length > 20_000 ? blocks.reverse() : blocks).join("\n");
}
