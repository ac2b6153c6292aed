import * as z from "zod/mini";
import type { HttpModel } from "../../../../config/types.ts";
import { UsageError } from "../../../base/errors.ts";
import type { Embedder, Embeddings } from "../../../core/search.ts";
import { textTokens } from "../../../core/tokens.ts";
import { NO_SPEND } from "../../../core/usage.ts";
import { MissingKeyError } from "../credentials.ts";
import { shown } from "../failure.ts";
import { wellFormedJson, withExtra } from "../json.ts";
import { latestKey } from "../key-command.ts";
import type { Context } from "../local/context.ts";
import { explain } from "../openai/advice.ts";
import { findEndpoint } from "../openai/endpoint.ts";
import { reportedCost, type WireUsage } from "../openai/usage.ts";
import { exchange } from "../stream.ts";
import { embeddingPrice } from "./price.ts";

/** Gemini takes 100 texts at most. */
const BATCH = 64;
const TIMEOUT = 60_000;

/** Gemini leaves out an index of 0. */
const Answer = z.object({
  data: z.array(z.object({ index: z.optional(z.int()), embedding: z.array(z.number()).check(z.minLength(1)) })),
  model: z.nullish(z.string()),
  usage: z.optional(z.custom<WireUsage | null>()),
});

export type EmbedderDeps = Context & { onKey?(key: string): void };

/** Any endpoint that speaks OpenAI's embeddings API. */
export function openEndpointEmbedder(model: HttpModel, deps: EmbedderDeps): Embedder {
  const { keyCommand, timeout = TIMEOUT } = model;
  const price = embeddingPrice(model);

  /** With a `stale` key, the command that printed it runs again. */
  async function embed(texts: string[], stale?: Promise<string>): Promise<Embeddings> {
    const key = keyCommand && latestKey(keyCommand, deps, stale);
    const endpoint = await findEndpoint({ ...model, apiKey: (await key) ?? model.apiKey }, deps.env, deps.fetch).catch(
      (error) => {
        throw error instanceof MissingKeyError
          ? new UsageError(`Set ${model.preset.keyVariables[0]}, or search.model.apiKey.`)
          : error;
      },
    );
    const body = wellFormedJson(withExtra({ model: model.name, input: texts, encoding_format: "float" }, model.extra));
    let received: unknown;
    try {
      const send = (signal: AbortSignal) => endpoint.send("embeddings", body, signal);
      await exchange({ send, receive: (event) => (received = event), timeout, signal: deps.signal });
    } catch (error) {
      const { kind, message } = explain(error, endpoint, model);
      if (kind === "credentials" && key && !stale) return embed(texts, key);
      throw new Error(message);
    }
    const { data = [], model: served, usage } = Answer.safeParse(received).data ?? {};
    const vectors = data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
    if (vectors.length !== texts.length || vectors.some(({ length }) => length !== vectors[0]?.length)) {
      throw new Error(`${shown(endpoint.url)} did not answer with a vector for each text. Name an embedding model.`);
    }
    const space = JSON.stringify([shown(endpoint.url), model.name, model.extra, served, vectors[0]?.length]);
    const input = Number(usage?.prompt_tokens) || textTokens(texts.join(""));
    const reported = model.price ? undefined : reportedCost(usage ?? undefined);
    const cost = reported ?? (price === undefined ? null : (input * price) / 1e6);
    return { vectors, space, spend: { usage: { ...NO_SPEND.usage, input }, cost } };
  }

  return { batch: BATCH, free: price === 0, embed: (texts) => embed(texts) };
}
