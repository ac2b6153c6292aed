import type { Config } from "../../../config/types.ts";
import { parseJson, stringifyJson } from "../../base/json.ts";
import { createMask } from "../../base/secrets.ts";
import type { Tool } from "../../core/tool.ts";
import type { HostOptions } from "../../runtime/api.ts";
import { recordHooks } from "./hooks.ts";
import { recordOwnTool } from "./own-tools.ts";
import { createTranslator } from "./portable.ts";
import type { CallNotes } from "./record-call.ts";
import { askedBy, recordModel } from "./record-model.ts";
import { recordServers } from "./record-servers.ts";
import type { Recording, RecordingDraft } from "./recording.ts";
import { fileDigests } from "./staleness.ts";
import { withoutUnseen } from "./unseen-results.ts";
import { withoutUnused } from "./unused-tools.ts";
import { digestFiles } from "./workspace-layout.ts";

/** Listens in on a host's models, servers and hooks. `finish` gives what it heard, fit to be committed. */
export function createRecorder(config: Config): { options: HostOptions; finish(name: string): Recording } {
  const translator = createTranslator(config);
  const startingFiles = digestFiles(config.workspace);
  const heard: RecordingDraft = { models: {}, conversations: [], calls: [], hooks: [], servers: {} };
  let hooks: ReturnType<typeof recordHooks> | undefined;
  const notes: CallNotes = { calls: heard.calls, limits: new Map(), reached: new Set(), sent: new Set() };
  const catalog = new Map<string, Tool>();

  function finish(name: string): Recording {
    const scripted = heard.calls.flatMap(({ made = [] }) => made);
    const asked = askedBy(heard).map((call) => [call.name, parseJson(call.input) ?? call.input]);
    const written = stringifyJson([asked, scripted, heard.calls.map((call) => [call.tool, call.arguments])]);
    const mask = createMask(config.secrets);
    const calls = heard.calls.map((call) =>
      withoutUnseen(call, { tokens: notes.sent.has(call.id) ? notes.limits.get(call) : undefined, mask, written }),
    );
    const tools = [...catalog.values()];
    const servers = Object.fromEntries(
      Object.entries(heard.servers).map(([key, server]) => [key, withoutUnused(key, server, tools, written)]),
    );
    return { name, ...translator.portable({ files: fileDigests(startingFiles, calls), ...heard, calls, servers }) };
  }

  return {
    options: {
      model: async (_, open) => recordModel(await open(), heard, translator, notes.sent),
      servers: (open) => recordServers(open(), config, heard, notes),
      tool(tool) {
        catalog.set(tool.name, tool);
        return recordOwnTool(tool, notes, translator);
      },
      hooks: (open) => (hooks ??= recordHooks(open(), heard, translator)),
    },
    finish,
  };
}
