import { describe, expect, test } from "vitest";
import { assistant, call, chat, LS, PDF, png, result, results, text, user } from "./harness.ts";

const PROVIDERS = ["openai", "ollama", "llamacpp", "vllm", "openrouter", "gemini", "deepseek"];
const ls = (path) => ({ name: "ls", input: { path } });
const callsOf = (reply) => reply.blocks.filter((block) => block.type === "call");
const inputsOf = (reply) => callsOf(reply).map((call) => call.input);
const warningsIn = (deltas) => [
  ...new Set(deltas.filter((delta) => delta.type === "warning").map((delta) => delta.text)),
];
const finish = (finish_reason, more = {}) => ({ choices: [{ delta: {}, finish_reason }], ...more });
const piecesOf = (...list) => ({
  chunks: [...list.map((piece) => ({ choices: [{ delta: { tool_calls: [piece] } }] })), finish("stop")],
});
const piece = (fields, name, input) => ({ ...fields, function: { name, arguments: input } });

describe.each(PROVIDERS)("%s", (provider) => {
  test("completes a tool round, and is sent back what it wrote", async () => {
    const thinking = provider === "gemini" ? "" : "Let me see";
    const { ask, answer, api, deltas } = await chat(provider, [
      { thinking, text: "Look", calls: [ls("a"), ls("b")] },
      "Done",
    ]);
    const first = await ask();
    expect([first.stop, inputsOf(first)]).toEqual(["end", ['{"path":"a"}', '{"path":"b"}']]);
    expect(deltas.filter((delta) => delta.type === "call").map((delta) => delta.call)).toEqual(callsOf(first));
    expect(await ask(answer([user("Hi")], first))).toMatchObject({ blocks: [text("Done")] });
    const echoed = api.requests[1].messages[2];
    expect(echoed.reasoning_content ?? echoed.reasoning ?? "").toBe(thinking);
    expect(echoed.reasoning_details?.length).toBe(provider === "openrouter" ? 1 : undefined);
    expect(JSON.stringify(echoed)).not.toContain("skip_thought");
    expect(api.refused).toEqual([]);
  });

  test("takes its effort and output limit in its own words", async () => {
    const { ask, api } = await chat(provider, ["Hi"], { effort: "max", maxOutputTokens: 77 });
    await ask();
    const { max_tokens, max_completion_tokens, reasoning, reasoning_effort } = api.requests[0];
    const effort =
      { openai: "xhigh", openrouter: "xhigh", deepseek: "max", ollama: "max", vllm: "max" }[provider] ?? "high";
    expect([max_tokens ?? max_completion_tokens, reasoning?.effort ?? reasoning_effort]).toEqual([77, effort]);
  });

  test("has its errors understood", async () => {
    const errors = [{ status: 429, message: "Slow down", headers: { "retry-after": "2" } }, { status: 401 }];
    const { ask } = await chat(provider, [...errors.map((error) => ({ error })), { text: "So", break: "error" }]);
    expect(await ask()).toMatchObject({
      kind: "rate_limit",
      retryAfterMs: 2000,
      message: expect.stringContaining("Slow down"),
    });
    expect(await ask()).toMatchObject({ kind: "credentials", message: expect.stringContaining("_API_KEY") });
    expect(await ask()).toMatchObject({ kind: "transient", message: expect.stringContaining("Overloaded") });
  });
});

describe("calls", () => {
  const [A, B] = ['{"path":"a"}', '{"path":"b"}'];
  test.each([
    ["one index and two ids", [piece({ index: 0, id: "x" }, "ls", A), piece({ index: 0, id: "y" }, "ls", B)], [A, B]],
    ["neither index nor id", [piece({}, "ls", A), piece({}, "ls", '{"path"'), piece({}, undefined, ':"b"}')], [A, B]],
    ["one id and two indexes", [piece({ index: 0, id: "x" }, "ls", A), piece({ index: 1, id: "x" }, "ls", A)], [A, A]],
    ["objects and no arguments", [piece({ id: "" }, "ls", { path: "a" }), piece({ id: "y" }, "ls", null)], [A, "{}"]],
    [
      "the name on each piece",
      [piece({ id: "x" }, "ls", '{"path"'), piece({ id: "x" }, "ls", ':"a"}'), piece({ id: "x" }, "ls", "")],
      [A],
    ],
    ["a whole call said twice", [piece({ id: "x" }, "ls", A), piece({ id: "x" }, "ls", A)], [A]],
    [
      "interleaved pieces",
      [piece({ index: 0, id: "x" }, "ls", ""), piece({ index: 1, id: "y" }, "ls", B), piece({ index: 0 }, "", A)],
      [A, B],
    ],
  ])("are told apart with %s", async (_, pieces, inputs) => {
    const reply = await (await chat("openai", [piecesOf(...pieces)])).ask();
    expect([reply.stop, inputsOf(reply)]).toEqual(["end", inputs]);
    expect(new Set(callsOf(reply).map((call) => call.id || undefined)).size).toBe(inputs.length);
  });

  test("an id that the history already holds is replaced", async () => {
    const { ask } = await chat("openai", [{ calls: [{ ...ls("a"), id: "call_0" }] }]);
    const reply = await ask([user("Hi"), assistant([call("call_0")]), results(result("call_0"))]);
    expect(callsOf(reply)[0].id).toMatch(/^call_\w{24}$/);
  });

  test.each(['{"path":"a', ""])("the input %j, cut off by length, is not announced", async (rawInput) => {
    const { ask, deltas } = await chat("openai", [{ calls: [{ name: "ls", rawInput }], stop: "length" }]);
    expect(await ask()).toMatchObject({ stop: "cut", blocks: [{ input: rawInput }] });
    expect(deltas).toEqual([{ type: "call_begun", name: "ls" }]);
  });

  test.each([
    ['<tool_call>{"name":"ls","arguments":{}}</tool_call>', [], ["{}"]],
    [
      `Both.\n<tool_call>\n{"name":"ls","arguments":${A}}\n</tool_call>\n<tool_call>{"name":"ls","arguments":${B}}</tool_call>`,
      ["Both."],
      [A, B],
    ],
    ["<tool_call>\n<function=ls>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>", [], [A]],
    [`\`\`\`json\n{"name":"ls","parameters":${A}}\n\`\`\``, [], [A]],
    ["So\n<function=ls>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>", ["So"], [A]],
    [`<tool_call>{"name":"ls"}</tool_call>\n<tool_call>{"name":"ls","arguments":${A}}`, [], ["{}", A]],
    [`<tool_call>[{"name":"ls"}, {"name":"ls","arguments":${A}}]</tool_call>`, [], ["{}", A]],
    [`[TOOL_CALLS][{"name":"ls","arguments":${A}},{"name":"ls","arguments":${B}}]`, [], [A, B]],
  ])("%j is recovered", async (written, texts, inputs) => {
    const reply = await (await chat("ollama", [written])).ask();
    expect([reply.blocks.flatMap((block) => block.text ?? []), inputsOf(reply)]).toEqual([texts, inputs]);
  });

  test.each([
    ['<tool_call>{"name":"rm","arguments":{}}</tool_call>', 1],
    ['<tool_call>{"name":"ls",</tool_call>', 1],
    ['It writes <tool_call>{"name":"ls","arguments":{}}</tool_call> to list files.', 0],
    ['{"name":"Ada","arguments":{}}', 0],
    ['[{"name":"ls"}]', 0],
    ["<tool_call>[]</tool_call>", 1],
    ["<tool_call><function=ls><parameter=path>a</function></tool_call>", 1],
    ["<tool_call><function=ls><parameter=path>a<parameter=all>b</parameter></function></tool_call>", 1],
    ["<tool_call><function=ls><parameter=path>a</parameter>b</parameter></function></tool_call>", 1],
    ['<tool_call>[{"name":"ls"}, 1]</tool_call>', 1],
    ['<tool_call>{"name":"ls","path":"a"}</tool_call>', 1],
  ])("%j stays text", async (written, warnings) => {
    const { ask, deltas } = await chat("ollama", [written]);
    expect([(await ask()).blocks, warningsIn(deltas).length]).toEqual([[text(written)], warnings]);
  });
});

describe("a reply", () => {
  test.each([
    [
      { text: "So", stop: "content_filter" },
      { stop: "refusal", detail: "content_filter" },
    ],
    [{ chunks: [{ choices: [{ delta: { refusal: "No." } }] }, finish("stop")] }, { stop: "refusal", detail: "No." }],
    [
      { text: "So", stop: "novel" },
      { stop: "unknown", detail: "novel" },
    ],
    [
      { calls: [ls("a")], stop: "error" },
      { kind: "transient", spend: { cost: null } },
    ],
    [{ calls: [ls("a")], break: "end" }, { kind: "transient" }],
    [{ text: "So", break: "reset" }, { kind: "transient" }],
    [{ raw: "data: {broken\n\n" }, { kind: "transient" }],
    ["<think>Hm</think>\nSo", { blocks: [{ type: "thinking", text: "Hm" }, text("So")] }],
    [
      { error: { status: 200, body: { choices: [{ message: { content: "So" }, finish_reason: "stop" }] } } },
      { blocks: [text("So")] },
    ],
    [{ error: { status: 200, body: "", headers: { "content-type": "text/html" } } }, { kind: "fatal" }],
    [{ error: { status: 429, code: "insufficient_quota" } }, { kind: "billing" }],
  ])("%j is read as %j", async (reply, expected) => {
    expect(await (await chat("openai", [reply])).ask()).toMatchObject(expected);
  });

  test.each([
    [
      { prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 10 } },
      { input: 30, cacheRead: 60, cacheWrite: 10 },
    ],
    [{ prompt_cache_hit_tokens: 60 }, { input: 40, cacheRead: 60, output: 5 }],
    [{ total_tokens: 150 }, { input: 100, output: 50 }],
  ])("with usage %j counts each token once", async (more, expected) => {
    const usage = { prompt_tokens: 100, completion_tokens: 5, ...more };
    const { ask } = await chat("openai", [
      { text: "So", usage },
      { chunks: [{ choices: [{ finish_reason: "stop", usage }] }] },
    ]);
    expect([(await ask()).usage, (await ask()).usage]).toMatchObject([expected, expected]);
  });

  test("without usage has it estimated", async () => {
    const { usage } = await (await chat("openai", [{ text: "abcdef", usage: null }])).ask([user("x".repeat(3000))]);
    expect([Math.floor(usage.input / 100), usage.output]).toEqual([10, 2]);
  });

  test.each([
    ["ollama", {}, true, 0],
    ["openai", {}, false, null],
    ["openrouter", { cost: 0.25 }, true, 0.25],
  ])("from %s has its cost", async (provider, usage, priced, cost) => {
    const { ask, model } = await chat(provider, [{ text: "So", usage }]);
    expect([model.priced, (await ask()).cost]).toEqual([priced, cost]);
  });

  test("waits for its headers as long as the config says", async () => {
    const { ask } = await chat("vllm", [{ break: { how: "stall", at: "headers" } }], { timeout: 100 });
    expect(await ask()).toMatchObject({
      kind: "transient",
      message: expect.stringContaining("0.1s (see model.timeout)"),
    });
  });
});

describe("files", () => {
  const history = [user("Hi", PDF), assistant([call("c1")]), results(result("c1", [png()]))];
  const kindsIn = (request) =>
    request.messages.flatMap((m) => (Array.isArray(m.content) ? m.content.map((p) => p.type) : []));

  test.each([
    ["openai", ["text", "file", "text", "image_url"], []],
    ["gemini", ["text", "image_url", "text", "image_url"], []],
    ["ollama", ["text", "image_url"], ["ollama/m1 cannot read documents, so they are left out."]],
  ])("reach %s as it takes them", async (provider, kinds, warnings) => {
    const { ask, api, deltas } = await chat(provider, ["So"]);
    await ask(history);
    expect([kindsIn(api.requests[0]), warningsIn(deltas), api.refused]).toEqual([kinds, warnings, []]);
  });

  test("that the model refuses become notes, from then on", async () => {
    const { ask, api, deltas } = await chat("llamacpp", ["So", "So"], {}, { vision: false });
    expect([(await ask(history)).stop, (await ask(history)).stop]).toEqual(["end", "end"]);
    expect(api.refused).toHaveLength(1);
    expect(api.requests[0].messages.at(-1).content).toContain("An image was left out: this model cannot read images");
    expect(warningsIn(deltas)).toHaveLength(2);
  });
});

describe("tools", () => {
  test("past the service's cap say how to send fewer", async () => {
    const tools = Array.from({ length: 129 }, (_, n) => ({ ...LS, name: `t${n}` }));
    const failure = await (await chat("openai", [])).ask(undefined, { tools });
    expect(failure).toMatchObject({
      kind: "fatal",
      message: expect.stringMatching(/maximum length 128.*defer: true/s),
    });
  });

  test.each(["ollama", "gemini"])("are respelled for %s with the keywords that it knows", async (provider) => {
    const properties = {
      default: { oneOf: [{ const: "a" }, { const: 1 }], default: 1 },
      size: { allOf: [{ type: "integer" }], exclusiveMinimum: 0, description: "Bytes." },
      tags: { type: ["array", "null"], items: { type: ["string", "number"] }, uniqueItems: true },
    };
    const inputSchema = { type: "object", properties, required: ["size", "ghost"], additionalProperties: false };
    const { ask, api } = await chat(provider, ["So"]);
    await ask(undefined, { tools: [{ ...LS, inputSchema }] });
    expect(api.requests[0].tools[0].function.parameters).toEqual({
      type: "object",
      required: ["size"],
      properties: {
        default: {
          anyOf: [{ type: "string", enum: ["a"] }, { description: "(enum: [1])" }],
          description: "(default: 1)",
        },
        size: { type: "integer", description: "Bytes. (exclusiveMinimum: 0)" },
        tags: { type: "array", items: { anyOf: [{ type: "string" }, { type: "number" }] } },
      },
    });
  });
});

describe("a refusal", () => {
  const refusal = (message, status = 400) => ({ error: { status, message } });
  const WITH_TOOLS =
    "Function tools with reasoning_effort are not supported for m1 in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";
  const lacks = (level) => `Unsupported value: 'reasoning_effort' does not support '${level}' with this model.`;

  test.each([
    ["openai", "max", lacks("xhigh"), "high"],
    ["openai", "xhigh", "Unrecognized request argument supplied: reasoning_effort", undefined],
    ["ollama", "low", '"m1" does not support thinking', undefined],
  ])("of %s's effort %s is learnt from: %s", async (provider, effort, message, next) => {
    const { ask, api, deltas } = await chat(provider, [refusal(message), "So", "So"], { effort });
    expect([(await ask()).stop, (await ask()).stop]).toEqual(["end", "end"]);
    expect(api.requests.slice(1).map((request) => request.reasoning_effort)).toEqual([next, next]);
    expect(warningsIn(deltas)).toHaveLength(1);
  });

  test("of tools with reasoning, where the config insists on chat completions, names the other API", async () => {
    const { ask, api } = await chat("openai", [refusal(WITH_TOOLS)], { api: "chat", effort: "high" });
    expect(await ask()).toMatchObject({ kind: "fatal", message: expect.stringContaining("api: responses") });
    expect(api.count).toBe(1);
  });

  test.each([
    ["gemini", `${"Quota exceeded. ".repeat(50)}Please retry in 34.92s.`, { kind: "rate_limit", retryAfterMs: 35_000 }],
    ["openai", "Request too large for m1 on tokens per min (TPM): Limit 30000, Requested 41000.", { kind: "too_long" }],
  ])("by %s's rate limit is read for what would help", async (provider, message, expected) => {
    expect(await (await chat(provider, [refusal(message, 429)])).ask()).toMatchObject(expected);
  });
});

test("Gemini is sent no parameters for a tool that takes none", async () => {
  const { ask, api } = await chat("gemini", ["So"]);
  await ask([user("Hi")], { tools: [{ name: "now", description: "The time.", inputSchema: { type: "object" } }, LS] });
  expect(api.requests[0].tools.map((tool) => "parameters" in tool.function)).toEqual([false, true]);
});
