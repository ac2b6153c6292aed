import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configFromObject } from "../../config/load.ts";
import { listedServer } from "../adapters/tools/listed.ts";
import { installProject, serverCode } from "../drivers/install/support.ts";
import { agentProject, appTool, calls, collect, resultsIn, testHost } from "../support/agent.ts";
import { DUMMY_KEY } from "../support/fake-api.ts";
import { fakeEmbeddings } from "../support/fake-embeddings.ts";
import { project } from "../support/project.ts";

const DESCRIBED = { outlook: "Gives the weather.", post: "Sends an email.", charge: "Makes an invoice." };
const FILLERS = Array.from({ length: 130 }, (_, at) => [`filler_${at}`, "Does nothing."]);
const TOOLS = [...FILLERS, ...Object.entries(DESCRIBED)].map(([name, description]) => ({
  ...appTool(name, () => ""),
  description,
}));
const find = (...queries) => calls(...queries.map((query) => ["find_tools", { query }]));
const firstsIn = (request) => resultsIn(request).map(({ text }) => /\w+__\w+/.exec(text)?.[0]);
const modelAt = ({ url }, more = {}) => ({
  name: "openai/text-embedding-3-small",
  baseUrl: url,
  apiKey: DUMMY_KEY,
  ...more,
});

async function searching(replies, settings = {}) {
  const embeddings = await fakeEmbeddings();
  const config = { search: { model: modelAt(embeddings, settings) } };
  return { embeddings, ...(await testHost(replies, { config, tools: TOOLS })) };
}

test("a query finds a tool that has none of its words, and a tool's name still comes first", async () => {
  const { host, api, embeddings } = await searching([
    find("明天天气", "a letter", "filler_7 weather", "charge", " "),
    find("filler_9"),
    "Done.",
  ]);
  await host.run("Go.");
  expect(firstsIn(api.requests[1])).toEqual(["app__outlook", "app__post", "app__filler_7", "app__charge", undefined]);
  expect(firstsIn(api.requests[2])).toEqual(["app__filler_9"]);
  expect(embeddings.inputs).toHaveLength(TOOLS.length + 4);
});

test("nothing is sent before a search, and the tools' vectors outlast the host, but for damaged ones", async () => {
  const { host, open, embeddings, home, api } = await searching([
    "Hi.",
    ...Array(3)
      .fill([find("邮件"), "Done."])
      .flat(),
  ]);
  await host.run("Hello.");
  expect(embeddings.inputs).toEqual([]);
  await host.run("Go.");
  embeddings.inputs.length = 0;
  await (await open()).run("Go.");
  expect(embeddings.inputs).toEqual(["邮件"]);
  const file = join(home, ".cache/maitre/search/vectors");
  writeFileSync(file, `${readFileSync(file, "utf8").slice(0, -4)}AAAA`);
  await (await open()).run("Go.");
  expect(embeddings.inputs).toEqual(["邮件", "邮件", "app post: Sends an email."]);
  expect(firstsIn(api.requests.at(-1))).toEqual(["app__post"]);
});

test("what the embeddings cost counts toward the run's limit", async () => {
  const { host, embeddings } = await searching([find("a bill")], { price: { input: 10_000 } });
  const result = await host.run("Go.", { maxCost: 1 });
  expect(result.stop).toBe("max_cost");
  expect(result.cost).toBeCloseTo(embeddings.tokens / 100, 1);
});

test("a cost limit is refused if the embeddings have no price", async () => {
  const { host } = await searching([], { name: "openai/unheard-of" });
  await expect(host.run("Go.", { maxCost: 1 })).rejects.toThrow("Set search.model.price");
});

test.each([
  [[429, { error: { message: "Slow down." } }], "Slow down."],
  [[200, { data: [] }], "a vector for each text"],
  [[200, { data: [{ embedding: "AAAA" }] }], "a vector for each text"],
  [[401, { error: { message: `Bad key ${DUMMY_KEY}` } }], "Bad key [secret]"],
])("after the answer %j, searches go by words, and the user is told once", async (answer, said) => {
  const embeddings = await fakeEmbeddings();
  embeddings.answer = answer;
  const config = { search: { model: modelAt(embeddings) } };
  const { host, api } = await testHost([find("weather", "email"), find("invoice"), "Done."], { config, tools: TOOLS });
  const warnings = (await collect(host.stream("Go."))).filter(({ type }) => type === "warning");
  expect(warnings.map(({ message }) => message)).toEqual([expect.stringContaining(said)]);
  expect(api.requests.slice(1).flatMap(firstsIn)).toEqual(["app__outlook", "app__post", "app__charge"]);
});

test("a key's command runs again when the key is refused", async () => {
  const { host, api, embeddings, write } = await searching([find("天气"), "Done.", find("邮件"), "Done."], {
    apiKey: { command: "cat key" },
  });
  for (const key of ["first-key-0123456789", "second-key-0123456789"]) {
    embeddings.key = key;
    write("key", key);
    await host.run("Go.");
    expect(host.mask(key)).toBe("[secret]");
  }
  expect([1, 3].flatMap((at) => firstsIn(api.requests[at]))).toEqual(["app__outlook", "app__post"]);
});

test("search.model is read like a model, and only one that can embed is taken", async () => {
  const { dir, env } = project();
  const read = async (model, more = {}) => configFromObject({ ...more, search: { model } }, { workspace: dir, env });
  expect((await read("local")).search.model.name).toMatch(/^ibm-granite\/granite-embedding/);
  expect((await read("local/./here")).search.model.name).toBe(join(dir, "here"));
  const gateway = { name: "openai/chat", baseUrl: "http://127.0.0.1:9/v1" };
  expect((await read("openai/e", { model: gateway })).search.model.baseUrl).toBe(gateway.baseUrl);
  expect((await read({ name: "openai/e", apiKey: "own-key-0123456789" })).secrets).toContain("own-key-0123456789");
  for (const model of ["anthropic/claude-a", "BAAI/bge-small-en", "local/./a.gguf", "script/a.yaml", "loca"]) {
    await expect(read(model)).rejects.toThrow("Name an embedding model");
  }
});

const listed = Object.entries(DESCRIBED).map(([name, description]) => ({
  name,
  description,
  inputSchema: { type: "object" },
}));

test("`tools` suggests the model, uses it without sending a denied tool, and a replay does without it", async () => {
  const embeddings = await fakeEmbeddings();
  const work = await agentProject([find("天气"), "Done."], {
    "a.test.yaml": { prompt: "Go.", expect: { text: "Done" } },
  });
  const s = listedServer(work.write("tools.json", JSON.stringify({ tools: listed })), {
    defer: true,
    deny: ["charge"],
  });
  work.write("agent.yaml", { servers: { s } });
  expect((await work.run(["tools"])).stderr).toContain("search: { model: local }");
  work.write("agent.yaml", { servers: { s }, search: { model: modelAt(embeddings) } });
  expect((await work.run(["tools", "--json", "--search", "邮件"])).json()[0].name).toBe("s__post");
  expect((await work.run(["test", "--record"])).stdout).toContain("1 recorded");
  expect(firstsIn(work.api.requests[1])).toEqual(["s__outlook"]);
  expect(embeddings.inputs.splice(0).join()).not.toContain("invoice");
  expect((await work.run(["test"])).stdout).toContain("1 passed");
  expect(embeddings.inputs).toEqual([]);
});

test("`install` suggests the model once the tools are too many to send", async () => {
  const work = await installProject(
    {},
    ["few", "many"].map((name) => ({
      name: `com.acme/${name}`,
      version: "1.0.0",
      packages: [{ registryType: "npm", identifier: name, version: "1.0.0", transport: { type: "stdio" } }],
    })),
  );
  work.publish("few@1.0.0", serverCode());
  work.publish("many@1.0.0", serverCode(Object.fromEntries(FILLERS)));
  const few = await work.run(["install", "com.acme/few", "--yes"]);
  expect([few.code, few.stderr]).toEqual([0, expect.not.stringContaining("search:")]);
  expect((await work.run(["install", "com.acme/many", "--yes"])).stderr).toContain("search: { model: local }");
});
