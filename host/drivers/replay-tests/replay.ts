import type { Config } from "../../../config/types.ts";
import type { HostOptions } from "../../runtime/api.ts";
import { replayHooks } from "./hooks.ts";
import { createTranslator } from "./portable.ts";
import type { Recording } from "./recording.ts";
import { type Playback, replayModels } from "./replay-model.ts";
import { replayServers } from "./replay-servers.ts";
import { replaySearches } from "./searches.ts";

export interface Replay {
  options: HostOptions;
  /** Aborts at the first difference. */
  signal: AbortSignal;
  /** Asked once the run is over. */
  difference(stop: string): string | undefined;
}

/** Stands in for all that is outside the host, and leaves the loop, the rules and the host's own tools real. */
export function createReplay(recording: Recording, config: Config): Replay {
  const diverged = new AbortController();
  const translator = createTranslator(config);
  const played = { requests: 0, calls: 0 };
  const playback: Playback = { recording, config, translator, played, differ: (why) => diverged.abort(why) };
  const hooks = replayHooks(recording.hooks, config, translator);
  return {
    options: {
      model: replayModels(playback),
      servers: () => replayServers(playback),
      hooks: () => hooks,
      ranker: () => replaySearches(recording.searches),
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
