import { streamEntries } from "../adapters/store/sessions.ts";
import { textOf } from "../core/content.ts";
import type { Entry } from "../core/entries.ts";
import { replyText } from "../core/history.ts";
import { SessionError, type SessionSummary } from "../core/log.ts";
import { emptyState } from "../core/state.ts";
import { replayLog, resultOf } from "../core/to-events.ts";
import { isUserMessage } from "../core/user-messages.ts";
import type { SessionInfo, StoredSession } from "./api.ts";
import type { Runtime } from "./runtime.ts";

/** The store also holds subagents' sessions, and those of other workspaces. */
async function summariesOf({ store, config }: Runtime, prefix?: string): Promise<SessionInfo[]> {
  const isOwn = ({ workspace, parent }: SessionSummary) => workspace === config.workspace && !parent;
  const own = (await (await store()).list(prefix)).filter(isOwn);
  return own.map(({ id, title, user, createdAt, updatedAt, stop, direct }) => ({
    ...(direct && { direct }),
    id,
    title,
    user,
    createdAt,
    updatedAt,
    stop,
  }));
}

export async function listSessions(runtime: Runtime, filter: { user?: string | undefined }): Promise<SessionInfo[]> {
  const all = await summariesOf(runtime);
  // A `user` that is there but undefined must not show everyone's sessions.
  return "user" in filter ? all.filter(({ user }) => user === filter.user) : all;
}

export async function readSession(runtime: Runtime, id: string): Promise<StoredSession> {
  const info = (await summariesOf(runtime, id)).find((summary) => summary.id === id);
  if (!info) throw new SessionError("no_session", `There is no session ${id} in this workspace.`);
  const state = emptyState();
  const [messages, events]: [StoredSession["messages"], StoredSession["events"]] = [[], []];
  for await (const step of replayLog(streamEntries(await runtime.store(), id), state)) {
    messages.push(...messageIn(step.entry));
    events.push(...step.events);
  }
  const result = state.run.stop && resultOf(state, {});
  return { ...info, metadata: state.run.flags.metadata, messages, events, result };
}

function messageIn(entry: Entry): StoredSession["messages"] {
  if (isUserMessage(entry)) return [{ role: "user", text: textOf(entry.parts) }];
  const text = entry.type === "reply" ? replyText(entry) : "";
  return text ? [{ role: "assistant", text }] : [];
}
