import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { UsageError } from "../../../base/errors.ts";
import { parseJson } from "../../../base/json.ts";
import { readTextFile } from "../../../base/text-file.ts";

/** The files of a Sentence Transformers model. The weights are fetched last, so a folder that has them is whole. */
export const OPTIONAL_FILES = ["config_sentence_transformers.json", "sentence_bert_config.json"];
export const REQUIRED_FILES = [
  "config.json",
  "modules.json",
  "1_Pooling/config.json",
  "tokenizer_config.json",
  "tokenizer.json",
  "model.safetensors",
];
export const SUPPORTED =
  "Name a Sentence Transformers model that is a BERT, XLM-RoBERTa or ModernBERT. For another, use ollama/NAME or llamacpp/NAME.";
const MAX_TOKENS = 512;

const [size, setting] = [z.int(), z.nullish(z.number())];
const rope = z.optional(z.object({ rope_theta: setting }));
const Config = z.object({
  model_type: z.enum(["bert", "xlm-roberta", "modernbert"]),
  vocab_size: size,
  hidden_size: size,
  intermediate_size: size,
  num_hidden_layers: size,
  num_attention_heads: size,
  max_position_embeddings: size,
  hidden_act: z.optional(z.string().check(z.startsWith("gelu"))),
  hidden_activation: z.optional(z.enum(["gelu", "silu"])),
  type_vocab_size: setting,
  layer_norm_eps: setting,
  norm_eps: setting,
  local_attention: setting,
  global_attn_every_n_layers: setting,
  global_rope_theta: setting,
  local_rope_theta: setting,
  rope_parameters: z.optional(z.object({ full_attention: rope, sliding_attention: rope })),
});
const Modules = z.array(z.object({ type: z.string().check(z.regex(/\.(Transformer|Pooling|Normalize)$/)) }));
const Pooling = z.union([
  z.object({ pooling_mode: z.enum(["cls", "mean"]) }),
  z.pipe(
    z.object({ pooling_mode_cls_token: z.literal(true) }),
    z.transform(() => ({ pooling_mode: "cls" as const })),
  ),
  z.pipe(
    z.object({ pooling_mode_mean_tokens: z.literal(true) }),
    z.transform(() => ({ pooling_mode: "mean" as const })),
  ),
]);
const Prompts = z.object({ prompts: z.nullish(z.record(z.string(), z.nullable(z.string()))) });
const Length = z.object({ max_seq_length: setting });

export type ModelCard = ReturnType<typeof readModelCard>;

/** What a model's small files say about it. It throws if the engine cannot run such a model. */
export function readModelCard(folder: string) {
  function read<Value>(name: string, schema: z.ZodMiniType<Value>): Value {
    const file = join(folder, name);
    if (!existsSync(file) && !OPTIONAL_FILES.includes(name)) throw new UsageError(`There is no ${file}. ${SUPPORTED}`);
    const parsed = schema.safeParse(existsSync(file) ? parseJson(readTextFile(file).text) : {});
    if (parsed.success) return parsed.data;
    throw new UsageError(`${file} is damaged, or is of a kind that cannot be run. ${SUPPORTED}`);
  }
  const config = read("config.json", Config);
  read("modules.json", Modules);
  const { prompts } = read("config_sentence_transformers.json", Prompts);
  const longest = read("sentence_bert_config.json", Length).max_seq_length ?? Infinity;
  // RoBERTa numbers its positions from after the padding token.
  const firstPosition = config.model_type === "xlm-roberta" ? 2 : 0;
  return {
    config,
    firstPosition,
    pooling: read("1_Pooling/config.json", Pooling).pooling_mode,
    prefixes: { query: prompts?.query ?? "", document: prompts?.document ?? prompts?.passage ?? "" },
    maxTokens: Math.min(MAX_TOKENS, longest, config.max_position_embeddings - firstPosition) - 1,
  };
}
