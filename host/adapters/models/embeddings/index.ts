import { PROVIDERS } from "../../../../config/providers.ts";
import type { ModelConfig } from "../../../../config/types.ts";
import type { Embedder } from "../../../core/search.ts";
import type { EmbedderDeps } from "./endpoint.ts";

/** It lasts until the signal aborts. A local model is downloaded first, if need be. */
export async function openEmbedder(model: ModelConfig, deps: EmbedderDeps): Promise<Embedder> {
  const preset = PROVIDERS[model.provider];
  if ("url" in preset) return (await import("./endpoint.ts")).openEndpointEmbedder({ ...model, preset }, deps);
  return (await import("./local.ts")).openLocalEmbedder(model.name, deps);
}
