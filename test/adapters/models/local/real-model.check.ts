/** A real language model on the real engine, which is installed from npm as for a user. Replies are greedy, so they repeat. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startFakeHub } from "../../../support/fake-hub.ts";
import { project } from "../../../support/project.ts";
import { driven, user } from "../harness.ts";
import { prepareSmolLm } from "./smollm.ts";

const DOWNLOAD_SETTINGS = /^(PATH|NODE_EXTRA_CA_CERTS|(https?|no)_proxy|npm_config_registry|MAITRE_LOCAL_THREADS)$/i;
const cache = mkdtempSync(join(tmpdir(), "maitre-"));
const env = {
  // Other checks run meanwhile, and threads that wait for each other are far slower on a busy machine.
  MAITRE_LOCAL_THREADS: "1",
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => DOWNLOAD_SETTINGS.test(name))),
  HOME: cache,
  XDG_CACHE_HOME: cache,
};
let file: string;

beforeAll(async () => {
  file = await prepareSmolLm();
});
afterAll(() => rmSync(cache, { recursive: true }));

test("from an empty cache, the model gets a right answer that needs a tool", async () => {
  const hub = await startFakeHub("test/SmolLM2-GGUF", { "SmolLM2-Q4_0.gguf": file });
  onTestFinished(hub.close);
  const [a, b] = fc.sample(fc.integer({ min: 10_000, max: 99_999 }), { seed: 1, numRuns: 2, unbiased: true });
  const config = { servers: { calculator: { builtin: "calculator" } }, limits: { turns: 3 } };
  const { run } = project({ "agent.yaml": config }, { ...env, HF_ENDPOINT: hub.url });
  const ran = await run(["run", "--json", "-m", "local/test/SmolLM2-GGUF", `What is ${a} times ${b}?`]);
  expect(ran.stderr).toMatch(
    /Downloading test\/SmolLM2-GGUF:Q4_0 \([\d.]+ MB\)[\s\S]*Installing the engine[\s\S]*→ calculator/,
  );
  expect(ran.code).toBe(0);
  expect(ran.json().text.replaceAll(",", "")).toContain(String(a * b));
  expect(ran.json().cost).toBe(0);
  expect(ran.json().usage.cacheRead).toBeGreaterThan(ran.json().usage.input / 2);
});

test("a reply streams, stops at an interrupt, keeps to a schema, and never outgrows the window", async () => {
  const { ask, deltas, model } = await driven({ provider: "local", name: file, contextWindow: 512 }, env);
  const stop = new AbortController();
  const onDelta = (delta) => delta.type === "text" && stop.abort();
  const stopped = await ask([user("Count to 500.")], { tools: [], signal: stop.signal, onDelta });
  expect(stopped.type).toBe("failure");
  expect(deltas.filter((delta) => delta.type === "text")).toHaveLength(1);

  const properties = { colour: { enum: ["c1", "c2"] }, coats: { type: "integer" } };
  const tools = [{ name: "paint", description: "Paints the door.", inputSchema: { properties, required: ["colour"] } }];
  const { blocks } = await ask([user("Paint the door with the colour purple.")], { tools });
  expect(JSON.parse(blocks.at(-1).input).colour).toMatch(/^c[12]$/);

  expect(await ask([user("word ".repeat(600))])).toMatchObject({ kind: "too_long" });
  expect(await model.window()).toBe(512);
});

test("a call keeps all the digits of a 64-bit id, and names an offered tool however it is spaced", async () => {
  const { ask } = await driven({ provider: "local", name: file, contextWindow: 512 }, env);
  const inputSchema = { properties: { id: { type: "integer" } }, required: ["id"] };
  const tools = [{ name: "get_message", description: "Gets a message.", inputSchema }];
  const { blocks } = await ask([user("Get the message with id 7203948571620394817.")], { tools });
  expect(blocks.at(-1).input).toMatch(/"id": ?7203948571620394817\s*}/);

  const compact = 'Repeat exactly: <tool_call>[{"name":"zap","arguments":{"id":7}}]</tool_call>';
  expect((await ask([user(compact)], { tools })).blocks.at(-1)).toMatchObject({ type: "call", name: "get_message" });
});

test("a window that memory cannot hold is refused before the load", async () => {
  const { ask } = await driven({ provider: "local", name: file, contextWindow: 10_000_000 }, env);
  expect((await ask()).message).toMatch(/needs .* GB of memory.*lower model.contextWindow/);
});
