import { relative, resolve, sep } from "node:path";
import { kindAt } from "../../config/paths.ts";
import type { Config } from "../../config/types.ts";
import { readBlob } from "../adapters/checkpoints/blobs.ts";
import { isIgnoredCache, nameCaches } from "../adapters/checkpoints/caches.ts";
import { changedNames, isListed } from "../adapters/checkpoints/changed-files.ts";
import type { Change } from "../adapters/checkpoints/diff.ts";
import type { Entry } from "../adapters/checkpoints/entry.ts";
import { netChanges } from "../adapters/checkpoints/net-changes.ts";
import type { CheckpointRepo } from "../adapters/checkpoints/paths.ts";
import { fromByteString } from "../base/byte-string.ts";
import { head } from "../base/clip.ts";
import { maskShapes } from "../base/credential-shapes.ts";
import { decodeText, NotTextError } from "../base/decode.ts";
import { messageOf, UsageError } from "../base/errors.ts";
import { createMask, type Mask } from "../base/secrets.ts";
import { count } from "../base/units.ts";
import { hunks } from "./preview/hunks.ts";

/** Bytes of diff that are printed, of one file among several and in all. Files past that are only named. */
const MAX_BYTES = { file: 40_000, all: 1_000_000 };

interface DiffRequest {
  /** The file or folder as it was typed, or nothing for all. */
  path: string;
  /** What that may mean, the likeliest first. */
  meanings: string[];
  /** How the user asks for every change, and for those at a path, here. */
  spelling: { all: string; one: string };
  show(name: string, facts: string, diff: string): void;
}

/** Shows what a session's calls have changed, less what was undone. It gives a summary. */
export async function showChanges(repo: CheckpointRepo, config: Config, request: DiffRequest): Promise<string> {
  const { workspace, secrets, checkpoints } = config;
  const { path, spelling, show } = request;
  const { changes: all, gaps } = await netChanges(repo);
  const changesAt = (name: string) =>
    all.filter((one) => isListed(one) && (!name || `${fromByteString(one.path)}/`.startsWith(`${name}/`)));
  const meanings = request.meanings.map((name) => relative(workspace, resolve(workspace, name)).replaceAll(sep, "/"));
  const wanted = meanings.find((name) => kindAt(resolve(workspace, name)) || changesAt(name).length > 0);
  if (wanted === undefined)
    throw new UsageError(`There is no file or folder ${path}. ${spelling.all} alone shows every change.`);
  const caches = changesAt(wanted).flatMap((change) => (isIgnoredCache(change) ? fromByteString(change.path) : []));
  const changes = changesAt(wanted).filter((change) => !isIgnoredCache(change));
  const known = createMask(secrets);
  let room = MAX_BYTES.all;
  for (const change of changes) {
    const name = fromByteString(change.path);
    const diff = room > 0 ? diffOf(repo, change, (text) => maskShapes(known(text))) : "@@";
    const text = head(diff, Math.max(0, name === wanted ? room : Math.min(room, MAX_BYTES.file)));
    room -= Buffer.byteLength(text);
    const cut = text === diff ? "" : name === wanted ? "cut short" : `cut short: ${spelling.one} ${name}`;
    const doubt = change.doubt ?? (change.unsure && "by a call, or by you while it ran");
    show(name, [describeChange(change), doubt, cut].filter(Boolean).join(" · "), text);
  }
  const files = `${count(changedNames(changes).length, "file")}${wanted && ` in ${wanted}`}`;
  const doubted = changedNames(changes.filter(({ doubt, unsure }) => doubt || unsure)).length;
  const total =
    doubted > 0
      ? `This session may have changed ${files}. In ${count(doubted, "file")}, a change may be someone else's.`
      : `This session has changed ${files}.`;
  const summary = checkpoints === "never" ? "Changes are not recorded, since `checkpoints` is never." : total;
  const unshown = caches.length > 0 ? [`ignored caches (${nameCaches(caches)})`, ...gaps] : gaps;
  return [summary, ...unshown.map((gap) => `Not shown: ${gap}.`)].join("\n");
}

function describeChange({ before, after }: Change): string {
  if (!before || !after) return before ? "deleted" : "created";
  if (before.kind !== after.kind) return `a ${before.kind} became a ${after.kind}`;
  return before.mode === after.mode ? "changed" : `mode ${before.mode.toString(8)} became ${after.mode.toString(8)}`;
}

function diffOf(repo: CheckpointRepo, { before, after }: Change, mask: Mask): string {
  if (before?.unstored || after?.unstored) return "@@ ignored or too large, so its content is not recorded @@";
  const read = (entry?: Entry) => (entry?.blob ? mask(decodeText(readBlob(repo, entry.blob), "").text) : "");
  try {
    return hunks(read(before), read(after));
  } catch (error) {
    return `@@ ${error instanceof NotTextError ? "not text" : messageOf(error)} @@`;
  }
}
