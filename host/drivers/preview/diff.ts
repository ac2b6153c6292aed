import { readFileSync, statSync } from "node:fs";
import type { Config } from "../../../config/types.ts";
import { applyEdit, type Edit } from "../../../servers/filesystem/edit.ts";
import { maskShapes } from "../../base/credential-shapes.ts";
import { attempt } from "../../base/errors.ts";
import type { Mask } from "../../base/secrets.ts";
import { locate } from "../../runtime/write-guard/locate-file.ts";
import {
  type Asked,
  nameOf,
  PATH_ARGUMENT,
  passagesOf,
  serverOf,
  writeIn,
} from "../../runtime/write-guard/write-arguments.ts";
import { hunks, replacement } from "./hunks.ts";

const MAX_BYTES = 2_000_000;

export interface Diff {
  text: string;
  /** The names of the arguments that `text` accounts for. */
  shown: string[];
  /** The whole file, masked, for an editor to draw its own diff. Absent where the old content is not known. */
  change?: { path: string; before: string; after: string };
}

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
  // The call was written for the masked text, and its own words must all be shown, whatever they look like.
  const masked = old && maskShapes(mask(old));
  const next = "content" in write ? write.content : attempt(() => edited(masked ?? "", write.edits));
  if (path && old !== undefined && next !== undefined && (old !== null || "content" in write)) {
    const change = { path, before: masked ?? "", after: mask(next) };
    const same = next === (old ?? "") || next === masked ? "(no change in content)" : "(only a secret changes)";
    const header = `--- ${old === null ? "/dev/null" : label}\n+++ ${label}`;
    return { shown, change, text: `${header}\n${hunks(change.before, change.after) || same}` };
  }

  const passages = passagesOf(approval);
  const note = "content" in write ? "whatever the file holds now is not shown" : "only the passage is shown";
  const body = passages.map((edit) => `@@ ${note} @@\n${replacement(mask(edit.old_text), mask(edit.new_text))}`);
  return { shown, text: [`--- ${label}`, `+++ ${label}`, ...body].join("\n") };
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
