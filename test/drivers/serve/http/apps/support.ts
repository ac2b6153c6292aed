import { join } from "node:path";
import { readEntries } from "../../../../../host/adapters/store/sessions.ts";
import { childSessionId } from "../../../../../host/core/session-id.ts";

/** The entry of `counter.mjs`. Its `add` asks, and its `wipe` is denied. */
export function counter(csp = {}, more = {}) {
  const args = [join(import.meta.dirname, "counter.mjs"), JSON.stringify(csp)];
  const allow = ["show", "look", "broken", "read_resource"];
  return { command: process.execPath, args, protocol: "legacy", allow, deny: ["wipe"], default: "ask", ...more };
}

/** The id of a session's first call that has an app. */
export async function appCallOf(client, session) {
  return (await client.json(`/v1/sessions/${session}`)).events.find(({ app }) => app)?.call;
}

/** The log of what the app of a call has done. */
export async function appLogOf({ host }, session, call) {
  return readEntries(await host.store(), childSessionId(session, call));
}

export const outcomesIn = (entries) =>
  entries.filter(({ type }) => type === "finished").map(({ tool, status }) => `${tool} ${status}`);
