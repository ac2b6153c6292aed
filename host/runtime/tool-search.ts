import { join } from "node:path";
import { formatModel } from "../../config/model.ts";
import { cacheFolder } from "../../config/paths.ts";
import type { Config, Env, ModelConfig } from "../../config/types.ts";
import { childController } from "../base/abort.ts";
import type { Delta } from "../core/model.ts";
import type { Ranker } from "../core/search.ts";
import type { System } from "../core/system.ts";
import type { HostEvents } from "./host-events.ts";

interface SearchDeps {
  system: System;
  events: HostEvents;
  onKey(key: string): void;
  signal: AbortSignal;
  wrap?(ranker: Ranker): Ranker;
}

/** Gives the ranker of a config's `search.model`, which all runs share. A config that is read again ends the one before. */
export function createRankers(deps: SearchDeps): (config: Config) => Ranker | undefined {
  let current: { search: Config["search"]; ranker: Ranker; life: ReturnType<typeof childController> } | undefined;
  return ({ search, env }) => {
    if (search === current?.search) return current?.ranker;
    current?.life.abort();
    current?.life.release();
    current = undefined;
    if (!search) return undefined;
    const life = childController(deps.signal);
    let opened: Promise<Ranker> | undefined;
    const lazy: Ranker = async (job, context) => {
      opened ??= openRanker(search.model, env, { ...deps, signal: life.signal });
      return (await opened)(job, context);
    };
    current = { search, life, ranker: deps.wrap?.(lazy) ?? lazy };
    return current.ranker;
  };
}

async function openRanker(
  model: ModelConfig,
  env: Env,
  { system, events, onKey, signal }: SearchDeps,
): Promise<Ranker> {
  const [{ createRanker }, { openEmbedder }] = await Promise.all([
    import("../adapters/tools/search/ranker.ts"),
    import("../adapters/models/embeddings/index.ts"),
  ]);
  return createRanker({
    id: formatModel(model),
    cacheFile: join(cacheFolder(env), "search", "vectors"),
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
