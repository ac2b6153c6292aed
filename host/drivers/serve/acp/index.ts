import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import type { Config } from "../../../../config/types.ts";
import { unlessAborted } from "../../../base/abort.ts";
import { messageOf, UsageError } from "../../../base/errors.ts";
import { VERSION } from "../../../base/package.ts";
import type { Flags } from "../../../core/entries.ts";
import { newSessionId } from "../../../core/session-id.ts";
import { emptyState, type State } from "../../../core/state.ts";
import type { Host } from "../../../runtime/api.ts";
import { MAX_MESSAGE_BYTES } from "../limits.ts";
import type { Editor } from "./editor.ts";
import { isUnused, markUnused } from "./empty-sessions.ts";
import { modesOf, setMode } from "./modes.ts";
import { replay } from "./replay.ts";
import { createEditorSessions, type EditorSessions } from "./sessions.ts";
import { listSessions, workspaceOf } from "./stored.ts";

interface Options {
  flags: Flags;
  /** From --workspace: where every session works, whatever folder the editor names. */
  workspace?: string;
  signal: AbortSignal;
  warn(text: string): void;
  /** The config that applies in a folder, if it is trusted. */
  configFor(workspace: string): Promise<Config>;
  /** A stored session, with its own config. */
  reopen(session: string): Promise<{ id: string; state: State; config: Config }>;
  onHost(host: Host): void;
}

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

const INITIALIZE_RESPONSE: acp.InitializeResponse = {
  protocolVersion: acp.PROTOCOL_VERSION,
  agentInfo: { name: "maitre", version: VERSION },
  authMethods: [],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
};

/** Speaks the Agent Client Protocol on stdin and stdout, until the editor leaves or the signal aborts. */
export async function serveEditor(options: Options): Promise<void> {
  const sessions = createEditorSessions(options.flags, options.onHost);
  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  const stream = acp.ndJsonStream(Writable.toWeb(process.stdout), input, { maxMessageBytes: MAX_MESSAGE_BYTES });
  const connection = createAgent(sessions, options).connect(stream);
  await unlessAborted(connection.closed, options.signal);
  const { reason } = connection.signal;
  if (reason instanceof acp.MessageTooLargeError) options.warn(reason.message);
  await sessions.closeAll();
  connection.close();
  process.stdin.destroy();
}

function createAgent(sessions: EditorSessions, { warn, configFor, reopen, workspace: fixed }: Options): acp.AgentApp {
  const folderOf = (cwd: string) => fixed ?? workspaceOf(cwd);
  let can: acp.ClientCapabilities = {};
  const editorOf = (client: acp.AgentContext, sessionId: string): Editor => ({ client, sessionId, can, warn });

  async function resume({ sessionId, cwd, mcpServers = [] }: acp.ResumeSessionRequest, client: acp.AgentContext) {
    const { id, state, config } = await reopen(sessionId).catch(async (error: unknown) => {
      const config = await configFor(folderOf(cwd)).catch(() => undefined);
      if (!config || !isUnused(config, sessionId)) throw error;
      return { id: sessionId, state: emptyState(), config };
    });
    if (id !== sessionId) throw new UsageError(`There is no session ${sessionId}. Give a whole id, such as ${id}.`);
    if (config.workspace !== folderOf(cwd)) {
      throw new UsageError(`Session ${id} belongs to ${config.workspace}. Open that folder to carry it on.`);
    }
    const editor = editorOf(client, id);
    return { editor, config: await sessions.open(editor, config, mcpServers, state.run.flags) };
  }

  return acp
    .agent({ name: "maitre" })
    .onRequest("initialize", ({ params }) => {
      can = params.clientCapabilities ?? {};
      return INITIALIZE_RESPONSE;
    })
    .onRequest("session/new", ({ params: { cwd, mcpServers }, client }) =>
      withErrorMessage(async () => {
        const sessionId = newSessionId();
        const config = await configFor(folderOf(cwd));
        markUnused(config, sessionId);
        await sessions.open(editorOf(client, sessionId), config, mcpServers, {});
        return { sessionId, modes: modesOf(sessions.find(sessionId)) };
      }),
    )
    .onRequest("session/load", ({ params, client }) =>
      withErrorMessage(async () => {
        const { editor, config } = await resume(params, client);
        const { sessionId } = editor;
        const store = await sessions.find(sessionId).host.store();
        // Each is waited for, so that a long session is not all in memory on its way out.
        for await (const update of replay(store, sessionId, config))
          await client.notify("session/update", { sessionId, update });
        return { modes: modesOf(sessions.find(params.sessionId)) };
      }),
    )
    .onRequest("session/resume", ({ params, client }) =>
      withErrorMessage(() => resume(params, client).then(() => ({ modes: modesOf(sessions.find(params.sessionId)) }))),
    )
    .onRequest("session/set_mode", ({ params: { sessionId, modeId } }) =>
      withErrorMessage(async () => setMode(sessions.find(sessionId), modeId)),
    )
    .onRequest("session/list", ({ params: { cwd, cursor } }) =>
      withErrorMessage(async () => {
        const workspace = cwd ? folderOf(cwd) : undefined;
        return listSessions(await configFor(workspace ?? fixed ?? process.cwd()), workspace, cursor ?? "0");
      }),
    )
    .onRequest("session/prompt", ({ params: { sessionId, prompt }, signal }) =>
      withErrorMessage(async () => ({ stopReason: await sessions.prompt(sessionId, prompt, signal) })),
    )
    .onRequest("session/close", ({ params }) => sessions.close(params.sessionId))
    .onNotification("session/cancel", ({ params }) => sessions.cancel(params.sessionId));
}

/** An editor shows an error's message, where the SDK would put only "Internal error". */
async function withErrorMessage<Value>(work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    throw new acp.RequestError(error instanceof UsageError ? INVALID_PARAMS : INTERNAL_ERROR, messageOf(error));
  }
}
