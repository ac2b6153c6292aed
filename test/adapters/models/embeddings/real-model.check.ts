/** Real embedding models from the hub, on the real engine, which is installed from npm as for a user. */
import { mkdtempSync, readdirSync, rmSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { DEFAULT_EMBEDDER } from "../../../../config/model.ts";
import { openEmbedder } from "../../../../host/adapters/models/embeddings/index.ts";
import { cosine, quantise } from "../../../../host/adapters/tools/search/vectors.ts";
import { project } from "../../../support/project.ts";
import { listedServer } from "../../tools/listed.ts";
import { testContext } from "../local/context.ts";
import { downloadEnv } from "./downloads.ts";

const cache = mkdtempSync(join(tmpdir(), "maitre-"));
const env = downloadEnv(cache);
afterAll(() => rmSync(cache, { recursive: true }));

test("from an empty cache a Chinese query finds an English tool, and then offline with a damaged conversion", async () => {
  const described = { outlook: "Gives a city's weather.", post: "Sends an email.", charge: "Makes an invoice." };
  const tools = Object.entries(described).map(([name, description]) => ({
    name,
    description,
    inputSchema: { type: "object" },
  }));
  const { run, write } = project({}, env);
  const s = listedServer(write("tools.json", JSON.stringify({ tools })));
  write("agent.yaml", { servers: { s }, search: { model: "local" } });
  const find = (query, more = {}) => run(["tools", "--json", "--search", query], { env: more });

  expect((await find("发邮件", { MAITRE_TRUST: "" })).code).toBe(2);
  expect(readdirSync(cache)).not.toContain("huggingface");
  const first = await find("发邮件");
  expect(first.stderr).toMatch(/Downloading ibm-granite[\s\S]*Installing the engine/);
  expect(first.json()[0].name).toBe("s__post");

  const folder = join(cache, "maitre/search");
  truncateSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(".gguf")),
    ),
    1e6,
  );
  const second = await find("明天会下雨吗".repeat(300), { HF_HUB_OFFLINE: "1" });
  expect(second.stderr).not.toMatch(/warning|Downloading|Installing/);
  expect(second.json()[0].name).toBe("s__outlook");
});

/** The cosines are those that the models' publishers give for these texts. */
test.each([
  [
    DEFAULT_EMBEDDER.name,
    "What is the tallest mountain in Japan?",
    "富士山は、静岡県と山梨県にまたがる活火山で、標高3776.12 mで日本最高峰の独立峰である。",
    0.8869,
  ],
  ["sentence-transformers/all-MiniLM-L6-v2", "The weather is lovely today.", "It's so sunny outside!", 0.666],
])("%s gives its publisher's vectors", async (name, one, other, expected) => {
  const { embed } = await openEmbedder({ provider: "local", name }, testContext(env));
  const [a, b] = (await embed([one, other], "query")).vectors.map(quantise);
  expect(cosine(a, b)).toBeCloseTo(expected, 2);
});
