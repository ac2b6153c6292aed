import type { Ranker } from "../../core/search.ts";
import type { Recording, RecordingDraft } from "./recording.ts";

/** A model's ranking differs from machine to machine, and a replay has no model, so each ranking is kept. */
export function recordSearches(ranker: Ranker, heard: RecordingDraft): Ranker {
  return async (job, context) => {
    const ranked = await ranker(job, context);
    heard.searches = [...(heard.searches ?? []), { id: context.id, query: job.query, ...ranked }];
    return ranked;
  };
}

/** A search that was not recorded went by words, and does so again. Two subagents' calls may share an id. */
export function replaySearches(searches: Recording["searches"] = []): Ranker {
  const left = new Set(searches);
  return async ({ query }, { id }) => {
    const ofCall = [...left].filter((search) => search.id === id);
    const search = ofCall.find((each) => each.query === query) ?? ofCall[0];
    if (search) left.delete(search);
    return { names: search?.names, spend: search?.spend };
  };
}
