import { expect, test } from "vitest";
import { appTool, calls, collect, latch, resultsIn, testHost, textIn } from "../support/agent.ts";

const task = (agent, prompt) => ["task", { agent, prompt }];
const write = (path) => ["files__write_file", { path, content: "x" }];
const config = {
  servers: { files: { builtin: "filesystem", args: ["."] } },
  agents: {
    explorer: {
      description: "Reads.",
      instructions: "Only look.",
      model: "anthropic/claude-haiku-5-5",
      tools: ["app__*", "files__read_file"],
    },
    coder: { description: "Does anything." },
  },
};

/** A model that follows one list of replies for each first prompt. */
function byPrompt(scripts) {
  return (request) => {
    const reply = scripts[textIn(request.messages[0])][(request.messages.length - 1) / 2];
    return reply === "REPORT"
      ? resultsIn(request)
          .map(({ text }) => text)
          .join("|")
      : reply;
  };
}

test("a subagent has its own context, model, tools and log, and only its conclusion comes back", async () => {
  const model = byPrompt({
    Go: [calls(task("explorer", "Look")), "REPORT"],
    Look: [calls(["files__read_file", { path: "a" }], write("b")), "Found it."],
  });
  const { host, api, entries, exists } = await testHost(model, { config, files: { a: "bulky text" } });
  const events = await collect(host.stream("Go", { onAsk: "allow" }));
  const result = events.at(-1);

  expect(result).toMatchObject({
    text: "Found it.",
    turns: 2,
    usage: api.usage,
    denied: [{ tool: "files__write_file" }],
  });
  expect(api.requests[1].model).toBe("claude-haiku-5-5");
  expect(api.requests[1].tools.map(({ name }) => name)).toEqual(["files__read_file", "read_result"]);
  expect(JSON.stringify(api.requests[1].system)).toContain("Only look.");
  expect([JSON.stringify(api.requests.at(-1)).includes("bulky"), exists("b")]).toEqual([false, false]);
  const { child, call } = (await entries(result.session)).find((entry) => entry.type === "finished");
  expect((await entries(child))[0].parent).toEqual({ session: result.session, call });
  expect(events.find((event) => event.tool === "files__read_file")).toMatchObject({ type: "call", parent: call });
});

test("read-only subagents run at once, and others one after another", async () => {
  const both = latch();
  let meetings = 0;
  const meet = appTool("meet", async () => {
    if (++meetings === 2) both.open();
    return (await both.opened) ?? "met";
  });
  const model = byPrompt({
    Go: [
      calls(task("explorer", "Meet"), task("explorer", "Meet"), task("coder", "One"), task("coder", "Two")),
      "REPORT",
    ],
    Meet: [calls(["app__meet"]), "REPORT"],
    One: [calls(write("a")), "one"],
    Two: [calls(write("a")), "two"],
  });
  const { host, api } = await testHost(model, { config, tools: [meet] });
  expect((await host.run("Go", { onAsk: "allow" })).text).toBe("met|met|one|two");
  expect(api.requests.slice(-5, -1).map((request) => textIn(request.messages[0]))).toEqual([
    "One",
    "One",
    "Two",
    "Two",
  ]);
});

test("--read-only binds the child and the child's child, and depth is capped", async () => {
  const model = byPrompt({ Go: [calls(write("a"), task("coder", "Go")), "REPORT"] });
  const { host, exists } = await testHost(model, { config });
  const { denied, text } = await host.run("Go", { readOnly: true, onAsk: "allow" });
  expect([denied.length, exists("a")]).toEqual([4, false]);
  expect(text).toContain('no tool named "task"');
});

test("a script's subagent cannot wait for an approval, and the refusal is not put down to the user", async () => {
  const code = 'return tools.task({ agent: "coder", prompt: "Write" })';
  const model = byPrompt({ Go: [calls(["run_code", { code }]), "REPORT"], Write: [calls(write("a")), "REPORT"] });
  const { host } = await testHost(model, { config: { ...config, codeMode: true } });
  const { stop, text } = await host.run("Go", { onAsk: "wait" });
  expect([stop, text]).toEqual(["denied", expect.stringContaining("nobody can give that now")]);
});

test("fan-out is capped", async () => {
  const model = byPrompt({
    Go: [calls(...Array.from({ length: 52 }, () => task("explorer", "Hi"))), "REPORT"],
    Hi: ["hi"],
  });
  const { host } = await testHost(model, { config });
  const answers = (await host.run("Go")).text.split("|");
  expect([answers.filter((text) => text === "hi").length, answers.at(-1)]).toEqual([
    50,
    expect.stringContaining("50 tasks"),
  ]);
});

test("an approval two levels down waits, is answered later, and is paid for once", async () => {
  const model = byPrompt({
    Go: [calls(task("coder", "Mid")), "REPORT"],
    Mid: [calls(task("coder", "Leaf")), "REPORT"],
    Leaf: [calls(write("a"), write("b")), "Wrote."],
  });
  const { host, open, exists, api } = await testHost(model, { config });
  const first = await host.run("Go", { onAsk: "wait" });
  expect(first).toMatchObject({
    stop: "waiting",
    usage: api.usage,
    pending: [{ tool: "files__write_file", arguments: { path: "a" } }],
  });
  const answer = async (accept) => (await open()).run(undefined, { session: first.session, answer: { accept } });
  expect((await answer(true)).pending).toMatchObject([{ arguments: { path: "b" } }]);
  expect(await answer(false)).toMatchObject({ stop: "completed", text: "Wrote.", usage: api.usage });
  expect([exists("a"), exists("b"), api.count]).toEqual([true, false, 6]);
});

test("a subagent's question reaches the user, and a yes for the session holds for the next subagent", async () => {
  const model = byPrompt({
    Go: [calls(task("coder", "W"), task("coder", "W")), "Done."],
    W: [calls(write("a")), "ok"],
  });
  const { host } = await testHost(model, { config });
  const asked = [];
  const ask = async (question) => asked.push(question.tool) && { accept: true, scope: "session" };
  expect([(await host.run("Go", { ask })).denied, asked]).toEqual([[], ["files__write_file"]]);
});

test("--on-ask fail in a subagent ends the whole run", async () => {
  const { host } = await testHost(byPrompt({ Go: [calls(task("coder", "W"))], W: [calls(write("a"))] }), { config });
  expect((await host.run("Go", { onAsk: "fail" })).stop).toBe("denied");
});

test("what subagents spend counts toward the run's limit while they run", async () => {
  let polls = 0;
  const usage = { input_tokens: 1000, output_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };
  const model = (request) => ({
    usage,
    ...(textIn(request.messages[0]) === "Go"
      ? calls(task("explorer", "A"), task("explorer", "B"))
      : calls(["app__poll"])),
  });
  const { host, api } = await testHost(model, {
    config: { ...config, limits: { tokens: 10_000 } },
    tools: [appTool("poll", () => `${polls++}`)],
  });
  expect(await host.run("Go")).toMatchObject({ stop: "max_tokens", usage: { input: api.count * 1000 } });
  expect(api.count).toBeLessThanOrEqual(11);
});

test("a subagent that hits its own limit costs only its task", async () => {
  const agents = { short: { description: "Brief.", limits: { turns: 1 } } };
  const model = byPrompt({ Go: [calls(task("short", "Loop")), "REPORT"], Loop: [calls(["read_result", { id: "x" }])] });
  const { host } = await testHost(model, { config: { agents } });
  expect(await host.run("Go")).toMatchObject({ stop: "completed", text: expect.stringContaining("max_turns") });
});

test("a refusal two levels down lets each agent answer, and the run is `denied`", async () => {
  const model = byPrompt({
    Go: [calls(task("coder", "Mid")), "REPORT"],
    Mid: [calls(task("coder", "W")), "REPORT"],
    W: [calls(write("a")), "Could not."],
  });
  const { host } = await testHost(model, { config });
  expect(await host.run("Go")).toMatchObject({ stop: "denied", text: "Could not.", denied: [{ unasked: true }] });
  expect((await host.run("Go", { onAsk: "deny" })).stop).toBe("completed");
});

test("a subagent's empty replies are asked for again, and then fail its task", async () => {
  const model = (request) => (textIn(request.messages[0]).startsWith("Say") ? { blocks: [] } : parent(request));
  const parent = byPrompt({ Go: [calls(task("coder", "Say")), "Gave up."] });
  const { host, api } = await testHost(model, { config });
  await host.run("Go");
  expect(resultsIn(api.requests[4])).toEqual([{ isError: true, text: expect.stringContaining("3 empty replies") }]);
});

test.each(["an interrupt", "the cost limit", "its turn limit", "a question that is passed over"])(
  "after %s, the parent gets what its subagent found and did",
  async (cause) => {
    const controller = new AbortController();
    const usage = { input_tokens: cause === "the cost limit" ? 100_000 : 1 };
    const work = {
      text: "The bug is in a.",
      usage,
      ...calls(["files__read_file", { path: "clue" }], write("a"), write("b")),
    };
    function model(request) {
      const [isParent, isFirst] = [textIn(request.messages[0]) === "Go", request.messages.length === 1];
      if (isParent) return isFirst ? calls(task("coder", "Fix")) : "Done.";
      if (isFirst) return work;
      return cause === "an interrupt" ? { break: "stall", hold: () => controller.abort() } : calls(write("c"));
    }
    const { host, api } = await testHost(model, {
      files: { clue: "line 42" },
      config: {
        servers: { files: { ...config.servers.files, ask: [{ write_file: { path: "c" } }], default: "allow" } },
        agents: { coder: { description: "Codes.", limits: { turns: cause === "its turn limit" ? 1 : 9 } } },
        hooks: { afterTool: [{ match: "task", run: "true" }] },
      },
    });
    const { session, stop } = await host.run("Go", { signal: controller.signal, maxCost: 0.1, onAsk: "wait" });
    await host.run(stop === "waiting" ? "Leave c" : undefined, { session });
    expect(JSON.stringify(api.requests.at(-1).messages.at(-1))).toMatch(
      /write_file path=..a.*: ok.*write_file path=..b.*: ok.*The bug is in a.*line 42/,
    );
  },
);

test("interrupting the parent stops its subagents", async () => {
  const controller = new AbortController();
  const hang = appTool(
    "hang",
    (_, { signal }) =>
      new Promise((_done, fail) => {
        signal.addEventListener("abort", fail);
        controller.abort();
      }),
  );
  const { host } = await testHost(byPrompt({ Go: [calls(task("explorer", "H"))], H: [calls(["app__hang"])] }), {
    config,
    tools: [hang],
  });
  await host.run("Go", { signal: controller.signal });
  expect((await (await host.store()).list()).map(({ stop }) => stop)).toEqual(["interrupted", "interrupted"]);
});

test("an agent can be run directly, and a wrong name is caught", async () => {
  const { host, api } = await testHost(["Seen."], { config });
  await host.run("Look", { agent: "explorer" });
  expect([api.requests[0].model, api.requests[0].tools.length]).toEqual(["claude-haiku-5-5", 2]);
  await expect(host.run("Look", { agent: "explorr" })).rejects.toThrow('Did you mean "explorer"');
});

test.each([
  ["the run", { maxCost: 1 }, {}],
  ["an agent above it", {}, { cost: 1 }],
])("an agent whose price is unknown cannot switch off the cost limit of %s", async (_, flags, limits) => {
  const model = byPrompt({
    Go: [calls(task("coder", "Mid")), "REPORT"],
    Mid: [calls(task("unpriced", "Hi")), "REPORT"],
    Hi: ["hi"],
  });
  const agents = {
    coder: { description: "Codes.", limits },
    unpriced: { description: "Greets.", model: "anthropic/claude-house" },
  };
  const { host } = await testHost(model, { config: { agents } });
  expect(await host.run("Go", flags)).toMatchObject({
    text: expect.stringContaining("The price of anthropic/claude-house is unknown"),
    cost: expect.any(Number),
  });
});
