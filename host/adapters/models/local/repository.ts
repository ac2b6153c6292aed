import { existsSync, readdirSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { messageOf } from "../../../base/errors.ts";
import { withLock } from "../../../base/file-lock.ts";
import { parseJson } from "../../../base/json.ts";
import { withTimeout } from "../../../base/timer.ts";
import { formatBytes } from "../../../base/units.ts";
import { shown } from "../failure.ts";
import type { Context } from "./context.ts";
import { download, type HubFile, refusal, sizeOf } from "./download.ts";
import type { Hub } from "./hub-settings.ts";
import { requireDisk, requireMemory } from "./requirements.ts";

const IF_DENIED =
  "Check the model's name. For a private or gated one, set HF_TOKEN. If your network blocks it, set HF_ENDPOINT to a mirror, name a file as local/./FILE.gguf, or use a local server with -m ollama/NAME.";

export const hex = (length: number) => z.string().check(z.regex(new RegExp(`^[0-9a-f]{${length}}$`)));

interface Wanted {
  repo: string;
  commit: string;
  /** What the user is told is being downloaded. */
  title: string;
  files: Pick<HubFile, "path" | "size" | "checksum">[];
}

export function repoFolder(repo: string, hub: Hub): string {
  return join(hub.cache, `models--${repo.replace("/", "--")}`);
}

/** The folders of a repository's commits in the cache. */
export function listSnapshots(folder: string): string[] {
  const snapshots = join(folder, "snapshots");
  const entries = existsSync(snapshots) ? readdirSync(snapshots, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(snapshots, name));
}

/** What the hub says of a model that is not in the cache. */
export async function askHub<Answer>(
  path: string,
  schema: z.ZodMiniType<Answer>,
  hub: Hub,
  { fetch, signal }: Context,
): Promise<Answer> {
  if (hub.offline) throw new Error(`It is not in ${hub.cache}, and HF_HUB_OFFLINE is set. Unset it for one run.`);
  const text = await withTimeout(hub.listTimeout, async (late) => {
    const init = { headers: hub.headers, signal: AbortSignal.any([signal, late]) };
    const response = await fetch(`${hub.url}/api/models/${path}`, init).catch((error) => {
      const cause = late.aborted ? `${shown(hub.url)} does not answer` : messageOf(error);
      throw new Error(`${cause}\nThe first use needs the network. Check it, HTTPS_PROXY and HF_ENDPOINT.`);
    });
    const body = await response.text();
    if (!response.ok) throw refusal(response.status, hub, IF_DENIED);
    return body;
  });
  const answer = schema.safeParse(parseJson(text));
  if (!answer.success) throw new Error(`${shown(hub.url)} does not answer as a model hub. Check HF_ENDPOINT.`);
  return answer.data;
}

/** Downloads, in order, the files that the cache lacks, and gives the folder that holds them. */
export async function fetchFiles(
  { repo, commit, title, ...wanted }: Wanted,
  hub: Hub,
  context: Context,
): Promise<string> {
  const folder = repoFolder(repo, hub);
  const snapshot = join(folder, "snapshots", commit);
  const files = wanted.files.map((file) => ({
    ...file,
    url: `${hub.url}/${repo}/resolve/${commit}/${file.path.split("/").map(encodeURIComponent).join("/")}`,
    partial: join(folder, "blobs", `${file.checksum}.partial`),
    target: join(snapshot, file.path),
  }));
  const total = files.reduce((sum, file) => sum + file.size, 0);
  requireMemory(total);
  await mkdir(join(folder, "blobs"), { recursive: true });

  async function downloadMissing(): Promise<void> {
    const missing = files.filter((file) => !existsSync(file.target));
    if (missing.length === 0) return;
    const left = missing.reduce((sum, file) => sum + file.size - sizeOf(file.partial), 0);
    await requireDisk(left, folder, "HF_HOME");
    const size = left < total ? `the last ${formatBytes(left)} of ${formatBytes(total)}` : formatBytes(total);
    const text = `Downloading ${title} (${size}) from ${shown(hub.url)} into ${hub.cache}.`;
    context.listen({ type: "notice", text });
    for (const file of missing) await download(file, hub, context);
  }
  const text = `Another maitre is downloading ${repo}. Waiting for it to end.`;
  await withLock(folder, downloadMissing, context.signal, () => context.listen({ type: "notice", text }));
  return snapshot;
}
