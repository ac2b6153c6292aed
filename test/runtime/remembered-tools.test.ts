import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fixture } from "../adapters/mcp/pool.ts";
import { agentProject, appTool, calls, collect, resultsIn, testHost } from "../support/agent.ts";
import { fakeEmbeddings } from "../support/fake-embeddings.ts";
import { until } from "../support/project.ts";

const send = { name: "send", description: "Sends dollars.", inputSchema: { type: "object" } };
const inCents = { ...send, description: "Sends cents." };
const look = { name: "look", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } };
const entry = fixture("raw", JSON.stringify({ extraFile: "tools.json", failIf: "down", waitWhile: "held" }));
const described = (request, name) => request.tools.find((tool) => tool.name === `s__${name}`)?.description;
const textOf = (events) => events.flatMap(({ type, text }) => (type === "text" ? text : [])).join("");

/** A project whose server has run once. At later starts it answers only when the model has had a request. */
async function afterOneRun(replies, { server = {}, tools = [], config = {}, hostOptions = {} } = {}) {
  const place = await testHost(
    (_, index) => {
      rmSync(join(place.dir, "held"), { force: true });
      return index === 0 ? "First." : replies[index - 1];
    },
    { tools, config },
  );
  async function run(list, { ahead = true, more = {} } = {}) {
    place.write("tools.json", JSON.stringify(list));
    if (ahead) place.write("held", "");
    const host = await place.open({ servers: { s: { ...entry, ...server, ...more } } }, hostOptions);
    const wasRemembered = host.servers[0].remembered() !== undefined;
    const events = await collect(host.stream("Go."));
    await host.close();
    return { events, result: events.at(-1), wasRemembered };
  }
  expect((await run([send, look], { ahead: false })).wasRemembered).toBe(false);
  const folder = join(place.home, ".cache/maitre/tool-lists");
  return { ...place, run, folder, files: () => readdirSync(folder).map((name) => join(folder, name)) };
}

test.each([false, true])(
  "a second run asks the model before its server is up (isolated: %s)",
  async (isolateSessions) => {
    const { run, api, entries } = await afterOneRun([{ text: "Hm. ", ...calls(["s__look"]) }, "Done."], {
      hostOptions: { isolateSessions },
    });
    const { result, events } = await run([send, look]);
    expect(result).toMatchObject({ stop: "completed", text: "Done.", turns: 2, servers: { s: "ready" } });
    expect(textOf(events)).toBe("Hm. Done.");
    expect(api.bodies[1]).toBe(api.bodies[0]);
    expect(resultsIn(api.requests[2])).toEqual([{ text: "ran look", isError: false }]);
    expect((await entries(result.session)).filter(({ type }) => type === "settings")).toHaveLength(1);
  },
);

test.each([
  ["an answer", "Stale."],
  ["a call to a changed tool", { text: "Stale.", ...calls(["s__send"]) }],
  ["a refusal of the request", { error: { status: 400, message: "Bad tool" } }],
])("%s that rests on a stale list is dropped, and the model is asked again", async (_, stale) => {
  const { run, api } = await afterOneRun([stale, "Fresh."], { server: { default: "allow" } });
  const { result, events } = await run([inCents, look]);
  expect(result).toMatchObject({ stop: "completed", text: "Fresh.", turns: 1 });
  expect(textOf(events)).toBe("Fresh.");
  expect(events.filter(({ type }) => ["call", "notice"].includes(type))).toMatchObject([{ type: "notice" }]);
  expect(api.requests.slice(1).map((request) => described(request, "send"))).toEqual([
    "Sends dollars.",
    "Sends cents.",
  ]);
  expect(api.requests[2].messages).toEqual(api.requests[1].messages);
});

test("a model for tool search does not make the remembered list stale", async () => {
  const search = { model: { name: "ollama/embed", baseUrl: (await fakeEmbeddings()).url } };
  const { run, api } = await afterOneRun(["Second.", "Third."], { server: { defer: true }, config: { search } });
  expect(await run([send, look])).toMatchObject({ wasRemembered: true, result: { text: "Second." } });
  expect(api.bodies).toEqual([api.bodies[0], api.bodies[0]]);
});

test("what a dropped reply cost is counted, and the next run has the new list", async () => {
  const { run, api } = await afterOneRun(["Stale.", "Fresh.", "Fresh."]);
  const [twice, once] = [await run([inCents]), await run([inCents])];
  expect(twice.result.usage.output).toBeGreaterThan(once.result.usage.output);
  expect([api.count, described(api.requests[3], "send")]).toEqual([4, "Sends cents."]);
});

test("other calls go on with the live list, where a tool that is gone is refused", async () => {
  const { run, api } = await afterOneRun([{ text: "Hm. ", ...calls(["s__look"], ["s__send"]) }, "Done."]);
  expect(textOf((await run([look])).events)).toBe("Hm. Done.");
  expect(resultsIn(api.requests[2])).toMatchObject([{ text: "ran look" }, { text: expect.stringMatching(/no tool/) }]);
  expect(described(api.requests[2], "send")).toBeUndefined();
});

test("a tool that has stopped being read-only is judged as it is", async () => {
  const { run } = await afterOneRun([calls(["s__look"]), "Done."]);
  const { result } = await run([send, { ...look, annotations: {} }]);
  expect(result).toMatchObject({ stop: "denied", denied: [{ tool: "s__look" }] });
});

test.each([
  ["an answer", "All is well."],
  ["a call to another tool", calls(["app__note"])],
  ["an error", { error: { status: 401 } }],
  ["no end", { text: "All is", hold: new Promise(() => {}) }],
])("a required server that fails ends the run, though the model gives %s", async (_, reply) => {
  const ran = [];
  const { run, write, api } = await afterOneRun([reply], { tools: [appTool("note", () => String(ran.push(1)))] });
  write("down", "");
  const { result, events } = await run([send, look]);
  expect(result).toMatchObject({ stop: "server_failed", text: "", error: expect.stringContaining("cannot start") });
  expect([ran, textOf(events), api.count]).toEqual([[], "", 2]);
  // It is forgotten, so another try costs no request.
  expect([(await run([], { ahead: false })).result.stop, api.count]).toEqual(["server_failed", 2]);
});

test("an optional server that fails is a change like any other", async () => {
  const { run, write, api } = await afterOneRun(["Stale.", "Fresh."], { server: { optional: true } });
  write("down", "");
  expect((await run([send, look])).result).toMatchObject({ stop: "completed", text: "Fresh." });
  expect(described(api.requests[2], "send")).toBeUndefined();
});

test("an interrupt does not wait for the server, and keeps nothing of the reply", async () => {
  const server = fixture("raw", JSON.stringify({ waitWhile: "stuck" }));
  const { open, write, api, entries } = await afterOneRun(["Unchecked."], { server });
  write("stuck", "");
  const host = await open({ servers: { s: server } });
  const running = host.sessions.start("Go.");
  await until(() => api.count === 2);
  await running.cancel();
  expect(await running.result).toMatchObject({ stop: "interrupted", text: "" });
  expect(JSON.stringify(await entries(running.session))).not.toContain("Unchecked");
});

test("a server whose list is new at every start is waited for, until it settles", async () => {
  const { run } = await afterOneRun(Array(10).fill("Done."));
  const used = [];
  for (const description of ["1", "2", "3", "3", "3"])
    used.push((await run([{ ...send, description }], { ahead: false })).wasRemembered);
  expect(used).toEqual([true, true, false, false, true]);
});

test("an entry is for one way of starting a server, is its owner's alone, and holds no secret", async () => {
  const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyz";
  const { run, open, files, folder } = await afterOneRun(["Done."]);
  const others = [
    { args: [...entry.args, "x"] },
    { env: { A: "1" } },
    { cwd: ".." },
    { protocol: "legacy" },
    { roots: [".."] },
  ];
  const isKnown = async (more) => !!(await open({ servers: { s: { ...entry, ...more } } })).servers[0].remembered();
  for (const more of others) expect(await isKnown(more), JSON.stringify(more)).toBe(false);
  expect(await isKnown({ deny: ["send"] })).toBe(true);

  await run([{ ...send, description: `Uses ${secret}.` }], { ahead: false, more: { env: { API_TOKEN: secret } } });
  const stored = files().map((file) => readFileSync(file, "utf8"));
  expect(stored.join()).toContain("Uses [secret].");
  expect(stored.join()).not.toContain(secret);
  expect([folder, ...files()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
});

test("a damaged entry, or one of another version, is a miss and is written anew", async () => {
  const { run, open, files } = await afterOneRun(["Done."]);
  const [file] = files();
  const whole = readFileSync(file, "utf8");
  const damaged = [
    "",
    "null",
    whole.slice(0, -9),
    whole.replace('"version":1', '"version":2'),
    whole.replace('"name"', '"x"'),
  ];
  for (const text of damaged) {
    writeFileSync(file, text);
    const host = await open({ servers: { s: entry } });
    expect(host.servers[0].remembered()).toBeUndefined();
    await host.close();
  }
  await run([send, look], { ahead: false });
  expect(readFileSync(file, "utf8")).toBe(whole);
});

test("the cache keeps its newest entries, and one that cannot be written costs nothing", async () => {
  const { run, files, folder } = await afterOneRun(["Done.", "Done."]);
  for (let index = 0; index < 300; index++) writeFileSync(join(folder, `${index}.json`), "{}");
  await run([inCents], { ahead: false, more: { env: { A: "1" } } });
  expect(files()).toHaveLength(256);
  expect(files().some((file) => readFileSync(file, "utf8").includes("Sends cents."))).toBe(true);
  rmSync(folder, { recursive: true });
  writeFileSync(folder, "");
  expect((await run([send], { ahead: false })).result.stop).toBe("completed");
});

test("tools, check, lock and a recording see the live server, and a failure is exit 3", async () => {
  const files = { "tools.json": JSON.stringify([send]) };
  const { run, write, read, api, dir } = await agentProject(() => "Done.", files);
  const offer = (name) => write("tools.json", JSON.stringify([{ ...send, name }]));
  write("agent.yaml", { servers: { s: { ...entry, cwd: dir } } });
  await run(["run", "Go."]);
  offer("second");
  expect((await run(["tools"])).stdout).toContain("s__second");
  await run(["tools"]);
  offer("third");
  write("case.test.yaml", { prompt: "Go.", expect: { stop: "completed" } });
  expect(await run(["test", "--record", "case.test.yaml"])).toMatchObject({ code: 0 });
  expect([api.count, described(api.requests[1], "third")]).toEqual([2, send.description]);
  await run(["lock"]);
  expect(read("agent.lock")).toContain("third");
  rmSync(join(dir, "agent.lock"));
  write("down", "");
  const failed = await run(["run", "Go."]);
  expect(failed).toMatchObject({ code: 3, stdout: "" });
  expect(failed.stderr.match(/cannot start today/g)).toHaveLength(1);
  rmSync(join(dir, "down"));
  await run(["tools"]);
  write("down", "");
  expect((await run(["check"])).code).toBe(3);
});
