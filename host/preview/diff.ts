import { readFileSync, statSync } from "node:fs";
import { parseArgs } from "node:util";
import type { Config, ServerConfig } from "../../config/types.ts";
import { applyEdit, type Edit } from "../../servers/filesystem/edit.ts";
import { createScope } from "../../servers/filesystem/scope.ts";
import type { Kit } from "../../servers/kit.ts";
import { attempt, placeOf, targetsOf, within } from "../calls/rules/place.ts";
import { builtinOf } from "../calls/rules/policy.ts";
import type { Mask } from "../core/secrets.ts";
import type { Preview } from "./call.ts";
import { hunks, replacement } from "./hunks.ts";
import { type Asked, nameOf, PATH_ARGUMENT, passagesOf, serverOf, writeIn } from "./writes.ts";

const MAX_BYTES = 2_000_000;

/** `shown` names the arguments that the text accounts for. */
type Diff = Omit<Preview, "kind"> & { shown: string[] };

/** A unified diff, if the call looks like a write or an edit. */
export function previewDiff(approval: Asked, config: Config, mask: Mask): Diff | undefined {
  const args = approval.arguments;
  const pathName = nameOf(args, PATH_ARGUMENT);
  const write = pathName && writeIn(approval);
  if (!write) return undefined;
  const spelling = String(args[pathName]);
  const label = mask(spelling.includes("\n") ? JSON.stringify(spelling) : spelling);
  const shown = [pathName, ...write.shown];

  const server = serverOf(approval, config);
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
