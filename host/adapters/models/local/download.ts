import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, messageOf, UsageError } from "../../../base/errors.ts";
import { startTimer } from "../../../base/timer.ts";
import { formatBytes } from "../../../base/units.ts";
import { shown } from "../failure.ts";
import type { Context } from "./context.ts";
import type { Hub } from "./hub-settings.ts";

const GATED = "If the model is gated, accept its terms on its page, and set HF_TOKEN to a token of that account.";

export interface HubFile {
  path: string;
  url: string;
  size: number;
  /** The SHA-256 of a large file, or the id of a small one in Git. */
  checksum: string;
  partial: string;
  target: string;
}

export function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

export function refusal(status: number, hub: Hub, ifDenied: string): Error {
  const said = `${shown(hub.url)} answered ${status}.`;
  return [401, 403, 404].includes(status)
    ? new UsageError(`${said} ${ifDenied}`)
    : new Error(`${said} Try again later.`);
}

/** Carries on from what is in `partial`, for as long as each try gets further. Only a verified file reaches `target`. */
export async function download(file: HubFile, hub: Hub, context: Context): Promise<void> {
  for (let had = sizeOf(file.partial); had < file.size; had = sizeOf(file.partial)) {
    const fault = await appendRest(file, had, hub, context).then(
      () => new Error("The download ended early."),
      (error) => error,
    );
    context.signal.throwIfAborted();
    if (codeOf(fault) === "ENOSPC") throw new Error(`The disk of ${hub.cache} is full. Make room, and run it again.`);
    if (sizeOf(file.partial) > had) continue;
    throw had === 0
      ? fault
      : new Error(`${messageOf(fault)}\nThe next run carries on from ${formatBytes(sizeOf(file.partial))}.`);
  }
  context.listen({ type: "loading", text: `Verifying ${file.path}` });
  const hash = file.checksum.length === 40 ? createHash("sha1").update(`blob ${file.size}\0`) : createHash("sha256");
  for await (const bytes of createReadStream(file.partial, { signal: context.signal })) hash.update(bytes);
  if (hash.digest("hex") !== file.checksum) {
    await rm(file.partial);
    throw new Error(`${file.path} arrived with the wrong checksum, and was deleted. Run it again.`);
  }
  await mkdir(dirname(file.target), { recursive: true });
  await rename(file.partial, file.target);
}

/** A login page or a proxy's notice must not replace what has arrived, nor become the file's start. */
function isTheFile({ status, headers }: Response, { size }: HubFile): boolean {
  if (headers.get("content-type")?.startsWith("text/html")) return false;
  return status === 206 || Number(headers.get("content-length") ?? size) === size;
}

async function appendRest(file: HubFile, from: number, hub: Hub, { fetch, listen, signal }: Context): Promise<void> {
  const stalled = new AbortController();
  const stall = () => stalled.abort(new Error(`Nothing arrived for ${hub.downloadTimeout / 1000}s.`));
  const output = await open(file.partial, "a");
  const silence = startTimer(hub.downloadTimeout, stall);
  try {
    const headers = { ...hub.headers, "accept-encoding": "identity", ...(from > 0 && { range: `bytes=${from}-` }) };
    const response = await fetch(file.url, { headers, signal: AbortSignal.any([signal, stalled.signal]) });
    if (!response.ok) throw refusal(response.status, hub, GATED);
    // A mirror may ignore the range.
    let done = response.status === 206 ? from : 0;
    if (!isTheFile(response, file)) {
      throw new Error(`${shown(hub.url)} sent something other than ${file.path}. The network may want you to log in.`);
    }
    let told = -1;
    await output.truncate(done);
    for await (const bytes of response.body ?? []) {
      silence.refresh();
      await output.appendFile(bytes);
      done += bytes.length;
      if (done > file.size) break;
      const percent = Math.floor((100 * done) / file.size);
      if (percent > told) listen({ type: "loading", text: `${file.path}: ${percent}% of ${formatBytes(file.size)}` });
      told = percent;
    }
  } finally {
    silence.clear();
    stalled.abort();
    await output.close();
  }
}
