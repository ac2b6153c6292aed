import type { Config } from "../../../config/types.ts";
import type { HostOptions } from "../../runtime/api.ts";
import { replayHooks } from "./hooks.ts";
import { replayOwnTool } from "./own-tools.ts";
import { createTranslator } from "./portable.ts";
import type { Recording } from "./recording.ts";
import { createCallPlayer } from "./replay-call.ts";
import { type Playback, replayModels } from "./replay-model.ts";
import { replayServers } from "./replay-servers.ts";

export interface Replay {
  options: HostOptions;
  /** Aborts at the first difference. */
  signal: AbortSignal;
  /** Asked once the run is over. */
  difference(stop: string): string | undefined;
}

/** Stands in for all that is outside the host, and leaves the loop, the rules, skills and subagents real. */
export function createReplay(recording: Recording, config: Config): Replay {
  const diverged = new AbortController();
  const translator = createTranslator(config);
  const played = { requests: 0, calls: 0 };
  const playback: Playback = { recording, config, translator, played, differ: (why) => diverged.abort(why) };
  const hooks = replayHooks(recording.hooks, config, translator);
  const player = createCallPlayer(playback);
  return {
    options: {
      model: replayModels(playback),
      servers: () => replayServers(playback, player),
      tool: (tool) => replayOwnTool(tool, player, playback),
      hooks: () => hooks,
      // A search that is not in the recording went by words.
      ranker: () => async () => ({}),
    },
    signal: diverged.signal,
    difference(stop) {
      if (diverged.signal.aborted) return String(diverged.signal.reason);
      const recorded = recording.conversations.flatMap(({ turns }) => turns).length;
      if (played.requests === recorded) return undefined;
      return `The run stopped (${stop}) after ${played.requests} of the ${recorded} recorded requests.`;
    },
  };
}
