import { join } from "node:path";
import { replaceFile } from "../../../../base/replace-file.ts";
import type { ModelCard } from "../folder.ts";
import { encodeGguf, type Metadata } from "./gguf.ts";
import { readSafetensors, type Tensor } from "./safetensors.ts";

/** The engine's name for each part of BERT, and then of ModernBERT. */
const PARTS: Record<string, string> = {
  "embeddings.word_embeddings": "token_embd",
  "embeddings.position_embeddings": "position_embd",
  "embeddings.token_type_embeddings": "token_types",
  "embeddings.LayerNorm": "token_embd_norm",
  "attention.self.query": "attn_q",
  "attention.self.key": "attn_k",
  "attention.self.value": "attn_v",
  "attention.output.dense": "attn_output",
  "attention.output.LayerNorm": "attn_output_norm",
  "intermediate.dense": "ffn_up",
  "output.dense": "ffn_down",
  "output.LayerNorm": "layer_output_norm",

  "embeddings.tok_embeddings": "token_embd",
  "embeddings.norm": "token_embd_norm",
  final_norm: "output_norm",
  attn_norm: "attn_norm",
  "attn.Wqkv": "attn_qkv",
  "attn.Wo": "attn_output",
  mlp_norm: "ffn_norm",
  "mlp.Wi": "ffn_up",
  "mlp.Wo": "ffn_down",
};
const TENSOR_NAME = /^(?:(?:bert|roberta|model)\.)?(?:(?:encoder\.layer|layers)\.(\d+)\.)?(.+)\.(weight|bias)$/;
const POOLING = { mean: 1, cls: 2 };

/** Writes a model's weights in the engine's format. The file has no vocabulary, since the engine is given tokens. */
export function convertModel(folder: string, card: ModelCard, target: string): void {
  const tensors = new Map<string, Tensor>();
  for (const [name, tensor] of readSafetensors(join(folder, "model.safetensors"))) {
    const [, layer, written = "", kind] = TENSOR_NAME.exec(name) ?? [];
    const part = PARTS[written];
    const kept = part === "position_embd" ? withoutRows(tensor, card.firstPosition) : tensor;
    if (part) tensors.set(`${layer ? `blk.${layer}.` : ""}${part}.${kind}`, kept);
  }
  replaceFile(target, encodeGguf(metadataOf(card), tensors));
}

function withoutRows({ shape: [rows = 0, width = 0], values }: Tensor, count: number): Tensor {
  return { shape: [rows - count, width], values: () => values().subarray(count * width) };
}

function metadataOf({ config, pooling, firstPosition }: ModelCard): Metadata {
  const isModern = config.model_type === "modernbert";
  const architecture = isModern ? "modern-bert" : "bert";
  const { full_attention: global, sliding_attention: local } = config.rope_parameters ?? {};
  const settings: Metadata = {
    vocab_size: config.vocab_size,
    context_length: config.max_position_embeddings - firstPosition,
    embedding_length: config.hidden_size,
    feed_forward_length: config.intermediate_size,
    block_count: config.num_hidden_layers,
    pooling_type: POOLING[pooling],
    "attention.head_count": config.num_attention_heads,
    "attention.causal": false,
    "attention.layer_norm_epsilon": { float: config.norm_eps ?? config.layer_norm_eps ?? 1e-12 },
    ...(isModern && {
      hidden_activation: config.hidden_activation ?? "gelu",
      "attention.sliding_window": config.local_attention ?? 128,
      "attention.sliding_window_pattern": config.global_attn_every_n_layers ?? 3,
      "rope.freq_base": { float: global?.rope_theta ?? config.global_rope_theta ?? 160_000 },
      "rope.freq_base_swa": { float: local?.rope_theta ?? config.local_rope_theta ?? 10_000 },
    }),
  };
  return {
    "general.architecture": architecture,
    "tokenizer.ggml.model": "none",
    "tokenizer.ggml.token_type_count": config.type_vocab_size ?? 1,
    ...Object.fromEntries(Object.entries(settings).map(([key, value]) => [`${architecture}.${key}`, value])),
  };
}
