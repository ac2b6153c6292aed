import type { Config } from "../../../config/types.ts";
import type { HostOptions } from "../../runtime/api.ts";
import { recordHooks } from "./hooks.ts";
import { createTranslator } from "./portable.ts";
import { recordModel } from "./record-model.ts";
import { recordServers } from "./record-servers.ts";
import type { Recording, RecordingDraft } from "./recording.ts";
import { recordSearches } from "./searches.ts";
import { fileDigests } from "./staleness.ts";
import { digestFiles } from "./workspace-layout.ts";

/** Listens in on a host's models, servers and hooks. `finish` gives what it heard, fit to be committed. */
export function createRecorder(config: Config): { options: HostOptions; finish(name: string): Recording } {
  const translator = createTranslator(config);
  const startingFiles = digestFiles(config.workspace);
  const heard: RecordingDraft = { models: {}, conversations: [], calls: [], hooks: [], servers: {} };
  let hooks: ReturnType<typeof recordHooks> | undefined;
  return {
    options: {
      model: async (_, open) => recordModel(await open(), heard, translator),
      servers: (open) => recordServers(open(), config, heard),
      ranker: (ranker) => recordSearches(ranker, heard),
      hooks: (open) => (hooks ??= recordHooks(open(), heard, translator)),
    },
    finish: (name) => ({ name, ...translator.portable({ files: fileDigests(startingFiles, heard.calls), ...heard }) }),
  };
}
