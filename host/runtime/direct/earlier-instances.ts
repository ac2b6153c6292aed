import { streamEntries } from "../../adapters/store/sessions.ts";
import { UsageError } from "../../base/errors.ts";
import type { Runtime } from "../runtime.ts";

/** A client that has been away for longer is taken to be a new one. */
const REMEMBERED_MS = 24 * 3_600_000;

/** For each server, the id of the instance that last answered this user's sessionless clients. */
export async function earlierInstances(runtime: Runtime, user: string | undefined): Promise<Map<string, string>> {
  const { workspace, file } = runtime.config;
  const store = await runtime.store();
  const recent = (await store.list()).filter(
    (each) =>
      each.direct &&
      each.user === user &&
      each.workspace === workspace &&
      each.configFile === file &&
      Date.now() - each.updatedAt < REMEMBERED_MS,
  );
  const instances = new Map<string, string>();
  for (const { id } of recent.sort((a, b) => a.createdAt - b.createdAt)) {
    try {
      for await (const entry of streamEntries(store, id)) {
        if (entry.type === "session" && !entry.sessionless) break;
        if (entry.type === "finished" && entry.instance) instances.set(entry.instance.server, entry.instance.id);
      }
    } catch (error) {
      // What comes before a log's damage still counts.
      if (!(error instanceof UsageError)) throw error;
    }
  }
  return instances;
}
