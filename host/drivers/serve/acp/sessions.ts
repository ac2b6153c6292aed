import type { ContentBlock, McpServer, StopReason } from "@agentclientprotocol/sdk";
import type { Config } from "../../../../config/types.ts";
import { UsageError } from "../../../base/errors.ts";
import type { Flags } from "../../../core/entries.ts";
import type { Host } from "../../../runtime/api.ts";
import { openHost } from "../../../runtime/host.ts";
import { mergeFlags } from "../../../runtime/run-settings.ts";
import type { Editor, EditorSession } from "./editor.ts";
import { withEditorServers } from "./servers.ts";
import { rememberChange } from "./tool-call.ts";
import { takeTurn } from "./turn.ts";

/** The sessions that the editor has open. */
export interface EditorSessions {
  /** `kept` are the flags of a session that is stored already. One that is open is replaced. */
  open(editor: Editor, config: Config, servers: McpServer[], kept: Flags): Promise<Config>;
  /** It throws if the session is not open. */
  find(id: string): EditorSession;
  prompt(id: string, blocks: ContentBlock[], signal: AbortSignal): Promise<StopReason>;
  cancel(id: string): Promise<void>;
  close(id: string): Promise<void>;
  closeAll(): Promise<void>;
}

export function createEditorSessions(given: Flags, onHost: (host: Host) => void): EditorSessions {
  const sessions = new Map<string, EditorSession>();
  let closed = false;

  /** An editor opens a session for each conversation. Those with the same config and folder have one host. */
  function hostFor(config: Config): Host {
    const key = JSON.stringify(config);
    for (const { host } of sessions.values()) if (JSON.stringify(host.config) === key) return host;
    const host = openHost(config, {
      isolateSessions: true,
      observe: (_, entry) => entry.type === "started" && rememberChange(entry, config),
    });
    onHost(host);
    return host;
  }

  /** For a session that has left `sessions`. The last one on a host closes it. */
  async function end(session: EditorSession | undefined): Promise<void> {
    if (!session) return;
    const { host, editor } = session;
    const isShared = [...sessions.values()].some((other) => other.host === host);
    const staysOpen = sessions.get(editor.sessionId)?.host === host;
    if (staysOpen) await host.sessions.cancel(editor.sessionId);
    else await (isShared ? host.sessions.release(editor.sessionId) : host.close());
  }

  function find(id: string): EditorSession {
    const session = sessions.get(id);
    if (!session) throw new UsageError(`Session ${id} is not open. Load it, or start a new one.`);
    return session;
  }

  function close(id: string): Promise<void> {
    const session = sessions.get(id);
    sessions.delete(id);
    return end(session);
  }

  return {
    async open(editor, config, servers, kept) {
      const merged = await withEditorServers(config, servers, editor.warn);
      if (closed) throw new UsageError("maitre is closing.");
      const configServers = config.servers.map(({ name }) => name);
      const flags = mergeFlags(kept, given);
      const earlier = sessions.get(editor.sessionId);
      sessions.set(editor.sessionId, { editor, host: hostFor(merged), flags, configServers });
      await end(earlier);
      return merged;
    },
    find,
    prompt: async (id, blocks, signal) => takeTurn(find(id), blocks, signal),
    cancel: async (id) => sessions.get(id)?.host.sessions.cancel(id),
    close,
    async closeAll() {
      closed = true;
      await Promise.all([...sessions.keys()].map(close));
    },
  };
}
