import { join } from "node:path";
import { formatModel } from "../../config/model.ts";
import type { Config, ModelConfig } from "../../config/types.ts";
import { openEmbedder } from "../adapters/models/embeddings/index.ts";
import { cacheHome } from "../adapters/models/local/context.ts";
import { createRanker } from "../adapters/tools/search/ranker.ts";
import type { Delta } from "../core/model.ts";
import type { Ranker } from "../core/search.ts";
import type { System } from "../core/system.ts";
import type { HostEvents } from "./host-events.ts";

interface SearchDeps {
  env: Config["env"];
  system: System;
  events: HostEvents;
  onKey(key: string): void;
  signal: AbortSignal;
}

/** Search by meaning, for all the runs of a host. */
export function openRanker(model: ModelConfig, { env, system, events, onKey, signal }: SearchDeps): Ranker {
  return createRanker({
    id: formatModel(model),
    cacheFile: join(cacheHome(env), "maitre", "search", "vectors"),
    warn: events.warnOnceFor("", events.announce),
    signal,
    open(onProgress, life) {
      function listen(delta: Delta): void {
        if (delta.type === "notice") events.announce({ type: "notice", text: delta.text });
        else if (delta.type === "loading") onProgress(delta.text);
      }
      return openEmbedder(model, { spawn: system.spawn, fetch: system.fetch, env, listen, onKey, signal: life });
    },
  });
}
