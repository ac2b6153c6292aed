import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { UsageError } from "../../../base/errors.ts";
import type { Context } from "../local/context.ts";
import { readHubSettings } from "../local/hub-settings.ts";
import { askHub, fetchFiles, hex, listSnapshots, repoFolder } from "../local/repository.ts";
import { OPTIONAL_FILES, REQUIRED_FILES, SUPPORTED } from "./folder.ts";

const Commit = z.object({ sha: hex(40) });
const Tree = z.array(
  z.object({ path: z.string(), size: z.number(), oid: hex(40), lfs: z.nullish(z.object({ oid: hex(64) })) }),
);

/** The folder of a Sentence Transformers model, which is downloaded unless it is in the hub's cache. */
export async function fetchEmbeddingModel(repo: string, context: Context): Promise<string> {
  const hub = readHubSettings(context.env);
  const isWhole = (snapshot: string) => REQUIRED_FILES.every((path) => existsSync(join(snapshot, path)));
  const cached = listSnapshots(repoFolder(repo, hub)).find(isWhole);
  if (cached) return cached;

  const { sha: commit } = await askHub(repo, Commit, hub, context);
  const tree = await askHub(`${repo}/tree/${commit}?recursive=true`, Tree, hub, context);
  const lacking = REQUIRED_FILES.find((name) => !tree.some(({ path }) => path === name));
  if (lacking) throw new UsageError(`${repo} has no ${lacking}. ${SUPPORTED}`);
  const files = [...OPTIONAL_FILES, ...REQUIRED_FILES]
    .flatMap((name) => tree.filter(({ path }) => path === name))
    .map(({ path, size, oid, lfs }) => ({ path, size, checksum: lfs?.oid ?? oid }));
  return fetchFiles({ repo, commit, title: repo, files }, hub, context);
}
