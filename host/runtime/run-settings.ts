import { formatModel, resolveModel } from "../../config/model.ts";
import type { AgentConfig, Config, Limits, ModelConfig } from "../../config/types.ts";
import { embeddingPrice } from "../adapters/models/embeddings/price.ts";
import { didYouMean } from "../base/did-you-mean.ts";
import { UsageError } from "../base/errors.ts";
import type { Flags } from "../core/entries.ts";
import type { Mode } from "../core/mode.ts";
import type { Model } from "../core/model.ts";
import type { Run } from "../loop/run.ts";
import type { Runtime } from "./runtime.ts";

/** A session keeps its flags unless they are given again, but never a blanket yes. */
export function mergeFlags(kept: Flags, given: Flags): Flags {
  return {
    model: given.model ?? kept.model,
    agent: given.agent ?? kept.agent,
    maxTurns: given.maxTurns ?? kept.maxTurns,
    maxCost: given.maxCost ?? kept.maxCost,
    maxTime: given.maxTime ?? kept.maxTime,
    onAsk: given.onAsk ?? (kept.onAsk === "allow" ? undefined : kept.onAsk),
    readOnly: given.readOnly ?? kept.readOnly,
    mode: given.mode ?? kept.mode,
    outputSchema: given.outputSchema ?? kept.outputSchema,
    user: given.user ?? kept.user,
    instructions: given.instructions ?? kept.instructions,
    metadata: given.metadata ?? kept.metadata,
  } satisfies Record<keyof Flags, unknown>;
}

export function chooseAgent({ agents }: Config, name: string | undefined): AgentConfig | undefined {
  const agent = agents.find((candidate) => candidate.name === name);
  if (agent || name === undefined) return agent;
  const names = agents.map((candidate) => candidate.name);
  const known = names.length > 0 ? `The config has: ${names.join(", ")}.` : "Define one under `agents` in agent.yaml.";
  throw new UsageError(`There is no agent "${name}".${didYouMean(name, names)} ${known}`);
}

export function chooseModel(config: Config, flags: Flags): ModelConfig {
  return flags.model ? resolveModel(flags.model, config) : (chooseAgent(config, flags.agent)?.model ?? config.model);
}

export function chooseMode(config: Config, flags: Flags): Mode {
  return flags.mode ?? config.mode ?? "ask";
}

export function chooseLimits(config: Config, flags: Flags): Limits {
  const own = chooseAgent(config, flags.agent)?.limits;
  return {
    turns: flags.maxTurns ?? own?.turns ?? config.limits.turns,
    cost: flags.maxCost ?? own?.cost ?? config.limits.cost,
    time: flags.maxTime ?? own?.time ?? config.limits.time,
    tokens: own?.tokens ?? config.limits.tokens,
  } satisfies Record<keyof Limits, unknown>;
}

/** Whether a run, or one above it, has a cost limit. A single reply of unknown cost would switch that off. */
export function hasCostLimit({ limits, delegator }: Pick<Run, "limits" | "delegator">): boolean {
  return limits.cost !== undefined || (delegator !== undefined && hasCostLimit(delegator));
}

/** A model and its fallbacks. */
export async function openModels(
  runtime: Runtime,
  config: ModelConfig,
  needsPrice: boolean,
): Promise<[Model, ...Model[]]> {
  const model = await runtime.model(config);
  if (needsPrice && !model.priced) {
    throw new UsageError(
      `The price of ${model.id} is unknown, so a cost limit cannot be kept. Set model.price, or remove the limit.`,
    );
  }
  const embedder = runtime.config.search?.model;
  // OpenRouter says what each request cost.
  if (needsPrice && embedder && embedder.provider !== "openrouter" && embeddingPrice(embedder) === undefined) {
    throw new UsageError(
      `The price of ${formatModel(embedder)} is unknown, so a cost limit cannot be kept. Set search.model.price, or remove the limit.`,
    );
  }
  return [model, ...(config.fallback ? await openModels(runtime, config.fallback, needsPrice) : [])];
}
