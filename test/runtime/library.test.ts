import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import * as maitre from "../../dist/lib/index.js";
import { agentProject, calls, collect, latch, resultsIn } from "../support/agent.ts";
import { ROOT } from "../support/project.ts";

const { createAgent, tool, UsageError } = maitre;

async function open(replies, options = {}, files = {}) {
  const place = await agentProject(replies, files);
  const agent = await createAgent({ config: {}, workspace: place.dir, env: place.env, ...options });
  onTestFinished(agent.close);
  return { ...place, agent };
}

function payments() {
  const paid = [];
  const pay = tool({
    description: "Pays.",
    input: z.object({ dollars: z.number().refine(Number.isInteger, "whole dollars only") }),
    run: ({ dollars }) => ({ receipt: paid.push(dollars) }),
  });
  return { paid, tools: { pay } };
}

test("the exports are few", () => {
  expect(Object.keys(maitre)).toEqual(["ExactNumber", "UsageError", "createAgent", "tool"]);
});

test("options that no compiler has checked are refused by name, before any request", async () => {
  const { agent, api } = await open([]);
  const withInput = (input) => createAgent({ config: {}, tools: { f: { description: "", input, run() {} } } });
  for (const [attempt, message] of [
    [() => agent.run("Go.", { readonly: true }), 'Unknown key "readonly". Did you mean "readOnly"?'],
    [() => agent.run("Go.", { maxTime: "10m" }), "maxTime: Expected a number of milliseconds."],
    [() => agent.run({ prompt: "Go." }), "prompt: Expected text or a list, but found a map."],
    [() => collect(agent.stream("Go.", { output: { type: "object" } })), 'output: Expected a schema from "zod"'],
    [() => createAgent({ model: "ollama/qwen3" }), "config: Give the path"],
    [() => withInput(z.object({ at: z.date() })), "tools.f.input: Date cannot be represented"],
    [() => withInput(z.string()), "tools.f.input: Expected a z.object()"],
  ]) {
    const error = await (async () => attempt())().catch((thrown) => thrown);
    expect([error instanceof UsageError, error.message]).toEqual([true, expect.stringContaining(message)]);
  }
  expect(api.requests).toEqual([]);
});

test("a function is validated, and needs approval unless it is read-only", async () => {
  const { paid, tools } = payments();
  const reply = calls(...[5, "much", 1.5, 500].map((dollars) => ["app__pay", { dollars }]));
  const approve = (call) => call.arguments.dollars < 100 || { accept: false, reason: "Too much." };
  const { agent, api } = await open([reply, "Done."], { tools, approve });
  const result = await agent.run("Pay.");
  expect([paid, result.denied.length]).toEqual([[5], 1]);
  const expected = ['{"receipt":1}', "schema", "whole dollars only", "Too much."];
  expect(resultsIn(api.requests[1]).map(({ text }) => text)).toEqual(
    expected.map((text) => expect.stringContaining(text)),
  );
});

test("with no callback, or in a read-only run, a function that writes does not run", async () => {
  const { paid, tools } = payments();
  const replies = (_, index) => (index % 2 === 0 ? calls(["app__pay", { dollars: 5 }]) : "Done.");
  const { agent } = await open(replies, { tools });
  for (const options of [{}, { readOnly: true, onAsk: "allow" }]) {
    expect((await agent.run("Pay.", options)).denied).toHaveLength(1);
  }
  expect(paid).toEqual([]);
});

test("with only `elicit` there is still nobody to approve, so the run is `denied`, and has its typed answer", async () => {
  const elicit = () => ({ accept: false });
  const { agent } = await open([calls(["app__pay", { dollars: 5 }]), '{"paid":false}'], {
    tools: payments().tools,
    elicit,
  });
  const result = await agent.run("Pay.", { output: z.object({ paid: z.boolean() }) });
  expect(result).toMatchObject({ stop: "denied", output: { paid: false } });
});

test("with only `approve` a server's question is declined by default, and not in the user's name", async () => {
  const server = { command: process.execPath, args: [join(ROOT, "test/adapters/mcp/servers/current.mjs")] };
  const { agent } = await open([calls(["s__deploy"]), "Done."], {
    config: { servers: { s: server } },
    approve: () => true,
  });
  const warnings = (await collect(agent.stream("Deploy."))).filter(({ type }) => type === "warning");
  expect(warnings[0]?.message).toContain("Declined a question from s");
});

test("typed output is parsed by its zod schema, and a session is carried on by its id", async () => {
  const { agent, api } = await open(['{"n":"x"}', '{"n":3}', '{"n":4}']);
  const output = z.object({ n: z.number().transform((n) => n * 2) });
  const first = await agent.run("Count.", { output });
  const second = await agent.run("Again.", { output, session: first.session });
  expect([first.output, second.output, api.requests[2].messages.length]).toEqual([{ n: 6 }, { n: 8 }, 5]);
});

test("a signal, leaving the stream, and close each interrupt a run", async () => {
  const { agent, api, log } = await open(() => ({ text: ["Half", " way"], hold: latch().opened, holdAt: "text" }));
  const controller = new AbortController();
  const stops = [];
  for (const interrupt of [() => controller.abort(), "leave", agent.close]) {
    let session;
    for await (const event of agent.stream("Go.", { signal: stops.length === 0 ? controller.signal : undefined })) {
      session ??= event.session;
      if (event.type !== "text") continue;
      if (interrupt === "leave") break;
      void interrupt();
    }
    stops.push(log(session).at(-1).reason);
  }
  expect([stops, api.count]).toEqual([["interrupted", "interrupted", "interrupted"], 3]);
  await expect(agent.run("Go.")).rejects.toThrow(UsageError);
});

test("two agents share nothing, and neither installs a signal handler", async () => {
  const handlers = () => ["SIGINT", "SIGTERM", "SIGHUP", "exit"].map((name) => process.listenerCount(name));
  const before = handlers();
  const config = { servers: { shell: { builtin: "shell", default: "allow" } } };
  const replies = () => [calls(["shell__run", { command: "pwd" }]), "Done."];
  const [a, b] = [await open(replies(), { config }), await open(replies(), { config })];
  await a.agent.run("Where?");
  expect(handlers()).toEqual(before);
  await a.agent.close();
  expect((await collect(b.agent.stream("Where?"))).at(-1).stop).toBe("completed");
  for (const { api, dir } of [a, b]) expect(resultsIn(api.requests[1])[0].text).toContain(dir);
});

test("a config with faults is a UsageError that names them", async () => {
  await expect(createAgent({ config: { servres: {} }, env: {} })).rejects.toThrow(/"servres".*"servers"/);
  await expect(createAgent("no-such.yaml")).rejects.toThrow(UsageError);
});
