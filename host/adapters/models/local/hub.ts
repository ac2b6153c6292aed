import { existsSync, readdirSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { UsageError } from "../../../base/errors.ts";
import type { Context } from "./context.ts";
import { readHubSettings } from "./hub-settings.ts";
import { groupByQuant, USUAL_QUANT } from "./quantisation.ts";
import { askHub, fetchFiles, hex, listSnapshots, repoFolder } from "./repository.ts";

const Listing = z.object({
  sha: hex(40),
  siblings: z.array(
    z.object({ rfilename: z.string(), lfs: z.nullish(z.object({ sha256: hex(64), size: z.number() })) }),
  ),
});

/**
 * The path of the model that `OWNER/REPO[:QUANT]` names, which is downloaded unless it is in the hub's cache.
 * The cache has the layout of Hugging Face's own clients, so each finds what the other fetched.
 */
export async function fetchModel(name: string, context: Context): Promise<string> {
  const [repo = "", given] = name.split(":");
  const quant = given?.toUpperCase();
  const hub = readHubSettings(context.env);
  const folder = repoFolder(repo, hub);
  // Names the only quantisation of a repository that lacks the usual one.
  const soleNote = join(folder, "maitre-quant");
  const sole = existsSync(soleNote) ? readFileSync(soleNote, "utf8") : undefined;
  const cached = findCached(folder, quant ?? sole ?? USUAL_QUANT);
  if (cached) return cached;

  const { sha, siblings } = await askHub(`${repo}?blobs=true`, Listing, hub, context);
  const stored = siblings.flatMap(({ rfilename: path, lfs }) => (lfs && !/\.\.|\\/.test(path) ? { path, ...lfs } : []));
  const models = groupByQuant(stored.map(({ path }) => path));
  const chosen = quant ?? (models.size === 1 ? [...models.keys()].join() : USUAL_QUANT);
  const paths = models.get(chosen);
  if (!paths?.[0]) throw new UsageError(describeChoices(repo, chosen, [...models.keys()]));
  const files = stored.filter(({ path }) => paths.includes(path)).map((file) => ({ ...file, checksum: file.sha256 }));
  const snapshot = await fetchFiles({ repo, commit: sha, title: `${repo}:${chosen}`, files }, hub, context);
  if (!quant && chosen !== USUAL_QUANT) await writeFile(soleNote, chosen);
  return join(snapshot, paths[0]);
}

function findCached(folder: string, quant: string): string | undefined {
  for (const snapshot of listSnapshots(folder)) {
    const paths = readdirSync(snapshot, { recursive: true, encoding: "utf8" });
    const [first] = groupByQuant(paths.filter((path) => existsSync(join(snapshot, path)))).get(quant) ?? [];
    if (first) return join(snapshot, first);
  }
  return undefined;
}

function describeChoices(repo: string, quant: string, quants: string[]): string {
  if (quants.length === 0) return `${repo} has no GGUF file. Name a repository that has, such as one ending in -GGUF.`;
  return `${repo} has no ${quant}. Write local/${repo}:QUANT with one of ${quants.join(", ")}.`;
}
