import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readSafetensors } from "../../../../host/adapters/models/embeddings/engine/safetensors.ts";
import { readModelCard } from "../../../../host/adapters/models/embeddings/folder.ts";
import { fetchEmbeddingModel } from "../../../../host/adapters/models/embeddings/hub.ts";
import { startFakeHub } from "../../../support/fake-hub.ts";
import { project } from "../../../support/project.ts";
import { testContext } from "../local/context.ts";

const SIZES = { vocab_size: 9, hidden_size: 32, intermediate_size: 64, num_hidden_layers: 1, num_attention_heads: 1 };
const FILES = {
  "config.json": { model_type: "xlm-roberta", max_position_embeddings: 130, ...SIZES },
  "modules.json": [{ type: "sentence_transformers.models.Transformer" }],
  "1_Pooling/config.json": { pooling_mode_cls_token: false, pooling_mode_mean_tokens: true },
  "config_sentence_transformers.json": { prompts: { query: "query: ", passage: "passage: " } },
  "tokenizer_config.json": {},
  "tokenizer.json": { model: {} },
  "model.safetensors": "weights",
};

function modelFolder(changes = {}) {
  const { dir, write } = project();
  const entries = Object.entries({ ...FILES, ...changes }).filter(([, content]) => content);
  return {
    dir,
    files: Object.fromEntries(entries.map(([name, content]) => [name, write(name, JSON.stringify(content))])),
  };
}

async function hubWith(changes = {}) {
  const { files } = modelFolder(changes);
  const hub = await startFakeHub("a/b", files);
  onTestFinished(hub.close);
  return { hub, files, context: testContext({ HF_ENDPOINT: hub.url }) };
}

test("a model is downloaded once, and says how it is run", async () => {
  const { hub, context } = await hubWith();
  const folder = await fetchEmbeddingModel("a/b", context);
  expect(context.told("notice")).toEqual([expect.stringContaining("Downloading a/b (352 B)")]);
  expect(readModelCard(folder)).toMatchObject({
    pooling: "mean",
    maxTokens: 127,
    prefixes: { query: "query: ", document: "passage: " },
  });
  hub.requests.length = 0;
  expect(await fetchEmbeddingModel("a/b", context)).toBe(folder);
  expect(hub.requests).toEqual([]);
});

test.each(["tokenizer.json", "model.safetensors"])("a %s that is not as the hub lists it is refused", async (name) => {
  const { files, context } = await hubWith();
  writeFileSync(files[name], readFileSync(files[name]).reverse());
  await expect(fetchEmbeddingModel("a/b", context)).rejects.toThrow(`${name} arrived with the wrong checksum`);
});

test("nothing is downloaded from a repository that lacks a file", async () => {
  const { hub, context } = await hubWith({ "modules.json": null });
  await expect(fetchEmbeddingModel("a/b", context)).rejects.toThrow("a/b has no modules.json");
  expect(hub.requests.filter(({ to }) => to === "store")).toEqual([]);
});

test.each([
  ["config.json", { ...FILES["config.json"], model_type: "mpnet" }],
  ["modules.json", [{ type: "sentence_transformers.models.Dense" }]],
  ["1_Pooling/config.json", { pooling_mode_lasttoken: true }],
  ["config.json", null],
])("a model that would give wrong vectors is refused for its %s", (name, content) => {
  expect(() => readModelCard(modelFolder({ [name]: content }).dir)).toThrow(new RegExp(`${name}.*ollama/NAME`));
});

test("weights are read in each precision, and a file that is cut short is called damaged", () => {
  const tensor = (dtype, from, to) => ({ dtype, shape: [2], data_offsets: [from, to] });
  const header = JSON.stringify({
    __metadata__: { format: "pt" },
    a: tensor("F16", 0, 4),
    b: tensor("BF16", 4, 8),
    c: tensor("F32", 8, 16),
  });
  const parts = [
    BigUint64Array.of(BigInt(header.length)),
    new TextEncoder().encode(header),
    Uint16Array.of(0xc100, 1, 0xc020, 0x3f80),
    Float32Array.of(-2.5, 3),
  ];
  const bytes = Buffer.concat(parts.map(({ buffer }) => Buffer.from(buffer)));
  const file = join(project().dir, "model.safetensors");
  writeFileSync(file, bytes);
  expect([...readSafetensors(file).values()].flatMap(({ values }) => [...values()])).toEqual([
    -2.5,
    2 ** -24,
    -2.5,
    1,
    -2.5,
    3,
  ]);
  for (const length of [0, 20, bytes.length - 1]) {
    writeFileSync(file, bytes.subarray(0, length));
    expect(() => readSafetensors(file)).toThrow("is damaged");
  }
});
