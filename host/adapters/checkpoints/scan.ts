import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fromByteString } from "../../base/byte-string.ts";
import { attempt } from "../../base/errors.ts";
import { MEGABYTE } from "../../base/units.ts";
import { saveBlob } from "./blobs.ts";
import { type Entries, entryOf } from "./entry.ts";
import { outputOf, runGit, splitNames, TooLarge } from "./git.ts";
import { type CheckpointRepo, foldersAbove, isAmong, locate, statsOf } from "./paths.ts";

const MAX_FILES = 50_000;
const MAX_MEGABYTES = 300;
const YIELD_EVERY = 500;
/** What a write or an undo by another maitre keeps beside a file for a moment. */
const DRAFT = /^\.maitre-([\da-f-]{36}\.tmp|undo-\d+)$/;

export function unstoredIds(entries: Iterable<{ id: string; unstored?: true } | undefined>): Set<string> {
  return new Set([...entries].flatMap((entry) => (entry?.unstored ? entry.id : [])));
}

/**
 * Lists the workspace, without contents. Git is asked only about paths that `previous` did not store.
 * What was unstored stays so, even if it has moved or .gitignore has changed.
 */
export async function listEntries(repo: CheckpointRepo, previous: Entries, scratch: string): Promise<Entries> {
  const entries: Entries = new Map();
  const unstored = unstoredIds(previous.values());
  const folders: { prefix: string; repository: { prefix: string; ignored?: Set<string> } }[] = [
    { prefix: "", repository: { prefix: "" } },
  ];
  let [files, bytes] = [0, 0];
  for (const { prefix, repository: outer } of folders) {
    const names = attempt(() => readdirSync(locate(repo, prefix), "latin1"));
    const own = entries.get(prefix.slice(0, -1));
    if (own && !names) own.unstored = true;
    const repository: typeof outer = names?.includes(".git") ? { prefix } : outer;
    for (const name of names ?? []) {
      const path = prefix + name;
      const stats = repo.outside.has(path) || DRAFT.test(name) ? undefined : statsOf(repo, path);
      if (!stats) continue;
      const entry = entryOf(stats);
      const known = previous.get(path);
      if (entry.kind === "folder" && known?.kind !== "folder" && isStandIn(repo, path)) continue;
      entries.set(path, entry);
      if (name === ".git" || unstored.has(entry.id)) entry.unstored = true;
      else if (!known || known.unstored) {
        repository.ignored ??= await listIgnored(repo, repository.prefix, scratch);
        if (isAmong(repository.ignored, entry.kind === "folder" ? `${path}/` : path)) entry.unstored = true;
      }
      if (entries.size % YIELD_EVERY === 0) await setImmediate();
      if (entry.unstored) continue;
      if (entry.kind === "folder") folders.push({ prefix: `${path}/`, repository });
      else [files, bytes] = [files + 1, bytes + entry.size];
      if (Math.max(files, folders.length) > MAX_FILES)
        throw new TooLarge(`the workspace has over ${MAX_FILES.toLocaleString("en")} files`);
      if (bytes > MAX_MEGABYTES * MEGABYTE) throw new TooLarge(`the workspace holds over ${MAX_MEGABYTES} MB`);
    }
  }
  return entries;
}

/** Whether a folder only holds a missing file's place for a sandbox, which may take it away at any moment. */
function isStandIn(repo: CheckpointRepo, folder: string): boolean {
  if (!repo.guarded.has(folder)) return false;
  const names = attempt(() => readdirSync(locate(repo, folder)));
  return names ? names.length === 0 : !statsOf(repo, folder);
}

/** Gives each file and link its `blob`. Only those that may differ from `previous` are read and handed to `save`. */
export async function readContents(
  repo: CheckpointRepo,
  entries: Entries,
  previous: Entries,
  save = (content: Buffer) => saveBlob(repo, content),
): Promise<Entries> {
  let read = 0;
  for (const [path, entry] of entries) {
    if (entry.unstored || entry.kind === "folder") continue;
    const known = previous.get(path);
    if (known?.changed && known.changed === entry.changed && known.id === entry.id) entry.blob = known.blob;
    if (entry.blob) continue;
    const content = contentOf(locate(repo, path), entry.kind);
    if (content) entry.blob = save(content);
    else if (statsOf(repo, path)) entry.unstored = true;
    else entries.delete(path);
    if (++read % YIELD_EVERY === 0) await setImmediate();
  }
  return entries;
}

function contentOf(file: Buffer, kind: "file" | "link"): Buffer | undefined {
  return attempt(() => (kind === "link" ? readlinkSync(file, "buffer") : readFileSync(file)));
}

/** Looks at these paths alone, without contents. One that leads through a link is not the workspace's own. */
export function probeEntries(repo: CheckpointRepo, paths: Iterable<string>, unstored = new Set<string>()): Entries {
  const entries: Entries = new Map();
  const folders = new Set<string>();
  const isFolder = (path: string) => folders.has(path) || (statsOf(repo, path)?.isDirectory() && folders.add(path));
  for (const path of paths) {
    const stats = foldersAbove(path).every(isFolder) && statsOf(repo, path);
    const entry = stats && entryOf(stats);
    if (entry) entries.set(path, unstored.has(entry.id) ? { ...entry, unstored: true } : entry);
  }
  return entries;
}

/**
 * What the user's own git ignores in the workspace, or in the nested repository at `prefix`. A folder ends with a
 * slash. Only a folder's own repository knows all that it ignores. Without one, the .gitignore files decide.
 */
async function listIgnored(repo: CheckpointRepo, prefix: string, scratch: string): Promise<Set<string>> {
  const cwd = join(repo.workspace, fromByteString(prefix));
  const { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = repo.env;
  // A repository's config may name programs, to watch files or to fetch objects. None is let run.
  const user = { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_OPTIONAL_LOCKS: "0", GIT_ALLOW_PROTOCOL: "" };
  const inert = ["-c", "core.fsmonitor="];
  const { code } = await runGit(repo, [...inert, "check-ignore", "--quiet", "."], { cwd, env: user });
  const inRepository = code === 1 || (code === 0 && existsSync(join(cwd, ".git")));
  const env = inRepository ? user : { ...user, GIT_DIR: makeEmptyRepository(scratch), GIT_WORK_TREE: cwd };
  const args = [...inert, "ls-files", "-z", "--exclude-standard", "--others", "--ignored", "--directory"];
  const listed = splitNames(outputOf(await runGit(repo, args, { cwd, env }))).map((path) => prefix + path);
  // Git also lists a folder that merely holds nothing else, and then what is in it.
  const holders = new Set(listed.flatMap((path) => foldersAbove(path.slice(0, -1))).map((folder) => `${folder}/`));
  return new Set(listed.filter((path) => !holders.has(path)));
}

function makeEmptyRepository(scratch: string): string {
  const folder = join(scratch, "no-repository");
  for (const name of ["objects", "refs"]) mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, "HEAD"), "ref: refs/heads/main\n");
  return folder;
}
