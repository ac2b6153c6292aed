import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { toolCacheFolder } from "../../../config/paths.ts";
import { attempt } from "../../base/errors.ts";
import { isObject, parseJson, stringifyJson } from "../../base/json.ts";
import { VERSION } from "../../base/package.ts";
import { replaceFile } from "../../base/replace-file.ts";
import { parseManifest } from "./lock/file.ts";
import type { ServerManifest } from "./manifest.ts";
import { oauthSettingsOf } from "./oauth/settings.ts";
import { readLogin } from "./oauth/store.ts";
import type { ServerContext } from "./server-context.ts";

const CACHE_VERSION = 1;
const MAX_ENTRY_BYTES = 8 * 1024 * 1024;
const MAX_TOTAL_BYTES = 64 * 1024 * 1024;
const MAX_ENTRIES = 256;
/** A server whose list was new at this many starts in a row is waited for, since a wrong guess costs a request. */
const MAX_CHANGES = 2;
/** The first request does not wait for the disk. */
const WRITE_DELAY_MS = 1000;

/** What one server offered when it last started. No fault of the cache is an error: the server is then waited for. */
export interface ManifestCache {
  /** Until `update` is called. */
  readonly remembered?: ServerManifest;
  /** Takes the outcome of the first start, which is nothing if that failed. Later calls are ignored. */
  update(live: ServerManifest | undefined): void;
  flush(): void;
}

interface CacheEntry {
  manifest: ServerManifest;
  /** At how many starts in a row it has differed from the one before. */
  changes: number;
}

export function openManifestCache(serverContext: ServerContext): ManifestCache {
  const known = attempt(() => readEntry(fileOf(serverContext)));
  let isUpdated = false;
  let write: (() => void) | undefined;

  function flush(): void {
    if (write) attempt(write);
    write = undefined;
  }

  return {
    get remembered() {
      return !isUpdated && known && known.changes < MAX_CHANGES ? known.manifest : undefined;
    },
    update(live) {
      if (isUpdated) return;
      isUpdated = true;
      // As in a lock file, apps are left to the running server.
      write = () => store(fileOf(serverContext), known, live && { ...live, apps: undefined });
      setTimeout(flush, WRITE_DELAY_MS).unref();
    },
    flush,
  };
}

/** It is named by a digest of all that could change the list. maitre's version stands for its capabilities as a client. */
function fileOf({ server, config, deps }: ServerContext): string {
  const { transport, protocol, roots, sandbox } = server;
  const oauth = oauthSettingsOf(server, config, deps.system.fetch);
  const grant = oauth && readLogin(oauth.file).grant;
  const identity = [oauth?.file, grant?.issuer, grant?.client.client_id, grant?.scope];
  const path = transport.type === "stdio" ? config.env.PATH : undefined;
  const client = [protocol, roots, !!deps.questionsWait, !!deps.showsApps];
  const key = stringifyJson([VERSION, transport, path, sandbox, identity, client]);
  return join(toolCacheFolder(config.userEnv), `${createHash("sha256").update(key).digest("hex")}.json`);
}

function readEntry(file: string): CacheEntry | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  const entry = stats?.isFile() && stats.size <= MAX_ENTRY_BYTES && parseJson(readFileSync(file, "utf8"));
  if (!isObject(entry) || entry.version !== CACHE_VERSION) return undefined;
  return { manifest: parseManifest(file, entry.manifest), changes: Number(entry.changes) };
}

function store(file: string, known: CacheEntry | undefined, manifest: ServerManifest | undefined): void {
  const isChanged = known !== undefined && stringifyJson(known.manifest) !== stringifyJson(manifest);
  const text = stringifyJson({ version: CACHE_VERSION, changes: isChanged ? (known.changes || 0) + 1 : 0, manifest });
  if (!manifest || Buffer.byteLength(text) > MAX_ENTRY_BYTES) rmSync(file, { force: true });
  else if (!isChanged && known?.changes === 0) utimesSync(file, new Date(), new Date());
  else {
    replaceFile(file, text, { secret: true });
    prune(dirname(file));
  }
}

/** Removes the entries that were used longest ago. */
function prune(folder: string): void {
  const entries = readdirSync(folder).flatMap((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats?.isFile() ? [{ name, stats }] : [];
  });
  let bytes = 0;
  for (const [index, { name, stats }] of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs).entries()) {
    bytes += stats.size;
    if (index >= MAX_ENTRIES || bytes > MAX_TOTAL_BYTES) rmSync(join(folder, name), { force: true });
  }
}
