import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { attempt } from "../../../base/errors.ts";
import { isWithin } from "../../../base/paths.ts";
import { parentsOf, realPathSoFar } from "./paths.ts";
import { type Area, accessAt, type Policy } from "./policy.ts";

const MAX_BYTES = 200_000_000;

/**
 * Git cannot add a hidden file, which is a device, nor remove any mount. So in the sandbox, each repository's
 * `info/exclude` is covered by a copy that lists them too. This gives bwrap's arguments for that.
 */
export function excludeFromGit(
  mounted: Area[],
  { areas, stateFolder }: Policy,
  inSight: (path: string) => boolean,
): string[] {
  const patterns = new Map<string, string>();
  for (const { path, access } of mounted) {
    if (access === "write" || path.includes("\n") || accessAt(dirname(path), areas) !== "write") continue;
    const tree = treeOf(path);
    if (!tree || isWithin(join(tree, ".git"), path)) continue;
    patterns.set(tree, `${patterns.get(tree) ?? ""}\n/${relative(tree, path).replace(/[\\*?[ ]/g, "\\$&")}`);
  }
  return [...patterns].flatMap(([tree, added]) => {
    const file = attempt(() => excludeFileOf(tree, areas));
    const own = file && inSight(dirname(dirname(file))) ? attempt(() => readPlain(file, areas)) : undefined;
    if (!file || own === undefined) return [];
    const content = Buffer.concat([Buffer.from(own), Buffer.from(`${added}\n`)]);
    const copy = join(stateFolder, "git-excludes", createHash("sha256").update(content).digest("hex").slice(0, 32));
    fs.mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    if (fs.statSync(copy, { throwIfNoEntry: false })?.size !== content.length) fs.writeFileSync(copy, content);
    return ["--ro-bind", copy, file];
  });
}

/** Whether git may track a file in this folder. An index of version 4 shortens its paths, so there it always may. */
export function mayBeTracked(folder: string, areas: Area[]): boolean {
  const tree = treeOf(folder);
  const index = tree && attempt(() => readPlain(join(gitFolderOf(tree, areas), "index"), areas));
  return Boolean(tree && index && (index[7] === 4 || index.includes(`${relative(tree, folder)}/`)));
}

const treeOf = (path: string) => parentsOf(path).find((folder) => fs.existsSync(join(folder, ".git")));
const pointerIn = (file: string, areas: Area[]) => String(readPlain(file, areas)).replace("gitdir:", "").trim();

function gitFolderOf(tree: string, areas: Area[]): string {
  const dotGit = realPathSoFar(join(tree, ".git"));
  return fs.statSync(dotGit).isDirectory() ? dotGit : realPathSoFar(resolve(tree, pointerIn(dotGit, areas)));
}

/** A worktree shares that of its main repository. bwrap makes a missing one, if it may write there. */
function excludeFileOf(tree: string, areas: Area[]): string {
  const own = gitFolderOf(tree, areas);
  const common = realPathSoFar(resolve(own, pointerIn(join(own, "commondir"), areas)));
  const file = join(common, "info", "exclude");
  const canCover = fs.existsSync(file) || (accessAt(file, areas) === "write" && realPathSoFar(file) === file);
  if (!canCover || !fs.existsSync(join(common, "HEAD"))) throw new Error(`${file} cannot be covered`);
  return file;
}

/** A sandboxed program may have put a link or a pipe there, and must not be shown a hidden file through the copy. */
function readPlain(file: string, areas: Area[]): Buffer | "" {
  if (accessAt(file, areas) === "none") throw new Error(`${file} is hidden`);
  if (!fs.lstatSync(file, { throwIfNoEntry: false })) return "";
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOFOLLOW);
  try {
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile() || stats.size > MAX_BYTES || fs.readlinkSync(`/proc/self/fd/${descriptor}`) !== file)
      throw new Error(`${file} is not a plain file`);
    return fs.readFileSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}
