import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRanker } from "../../../host/adapters/tools/search/ranker.ts";
import { openVectorCache } from "../../../host/adapters/tools/search/vector-cache.ts";
import { quantise } from "../../../host/adapters/tools/search/vectors.ts";
import { NO_SPEND } from "../../../host/core/usage.ts";
import { latch } from "../../support/agent.ts";
import { vectorOf } from "../../support/fake-embeddings.ts";
import { project, tempFolder, until } from "../../support/project.ts";

const texts = new Map(Object.entries({ post: "email", charge: "invoice", outlook: "weather" }));

/** A ranker whose model embeds no tool until `finish` is called. */
function slowRanker({ free }) {
  const { opened, open: finish } = latch();
  const [warnings, embedded] = [[], []];
  async function embed(batch, kind) {
    if (kind === "document") embedded.push(...(await opened.then(() => batch)));
    return { space: "s", vectors: batch.map(vectorOf), spend: { ...NO_SPEND, cost: free ? 0 : 1 } };
  }
  const { signal } = new AbortController();
  const ranker = createRanker({
    id: "m",
    open: async () => ({ batch: 1, free, embed }),
    cacheFile: join(tempFolder(), "vectors"),
    warn: (message) => warnings.push(message),
    signal,
    patienceMs: 1,
  });
  const rank = (more = {}) => ranker({ query: "天气", texts, byWords: () => new Map(), limit: 1 }, { signal, ...more });
  return { rank, finish, warnings, embedded };
}

test("searches do not wait for a slow index, which goes on and is used once it is whole", async () => {
  const { rank, finish, warnings, embedded } = slowRanker({ free: true });
  expect([(await rank()).names, (await rank()).names]).toEqual([undefined, undefined]);
  expect(warnings).toEqual([expect.stringContaining("until search.model (m) is ready")]);
  finish();
  await until(() => embedded.length === 3);
  expect((await rank({ patient: true })).names).toEqual(["outlook"]);
});

test("a paid index grows only while a search waits, and every request is counted", async () => {
  const { rank, finish, embedded } = slowRanker({ free: false });
  const first = await rank();
  finish();
  await until(() => embedded.length > 0);
  expect(embedded).toEqual(["email"]);
  const second = await rank({ patient: true });
  expect(second.names).toEqual(["outlook"]);
  expect(first.spend.cost + second.spend.cost).toBe(2 + texts.size);
});

test("an interrupt ends even a patient search", async () => {
  const { rank, warnings } = slowRanker({ free: true });
  expect((await rank({ patient: true, signal: AbortSignal.abort() })).names).toBeUndefined();
  expect(warnings).toEqual([]);
});

test("the cache keeps models apart, drops its oldest vectors at its limit, and may be unwritable", () => {
  const { dir, write } = project();
  const file = join(dir, "vectors");
  const cache = openVectorCache(file, 1000);
  const vector = quantise([0.5, -1, 0.25]);
  for (let at = 0; at < 100; at++) {
    cache.add("a", new Map([[`text ${at}`, vector]]));
    expect(statSync(file).size).toBeLessThanOrEqual(1000);
  }
  expect(cache.read("a", ["text 0", "text 99"])).toEqual(new Map([["text 99", vector]]));
  expect(cache.read("b", ["text 99"]).size).toBe(0);
  const blocked = openVectorCache(join(write("plain", ""), "vectors"));
  blocked.add("a", new Map([["text", vector]]));
  expect(blocked.read("a", ["text"]).size).toBe(0);
});
