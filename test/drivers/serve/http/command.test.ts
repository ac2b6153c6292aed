import { hostname } from "node:os";
import { expect, it } from "vitest";
import { agentProject, calls, resultsIn } from "../../../support/agent.ts";
import { until } from "../../../support/project.ts";
import { connectOverHttp, ERAS, textOf } from "../clients.ts";
import { ASYNC, clientOf, eventsOf, refusalOf, TOKENS } from "./support.ts";

const shell = { builtin: "shell", default: "allow" };
const OWNER = { MAITRE_TOKEN: TOKENS.alice };
const run = (command) => calls(["shell__run", { command }]);

async function serve({ start }, env = {}, ...flags) {
  const started = start(["serve", "http", "--port", "0", ...flags], { env });
  const [, url] = await until(() => /Listening on (\S+)\n/.exec(started.output.stdout));
  return { ...started, url, client: clientOf(url) };
}

it("makes a token if it has none, listens on loopback, and says when its port is taken", async () => {
  const place = await agentProject([]);
  const { url, output } = await serve(place);
  const [, token] = await until(() => /#token=(\w+)\n/.exec(output.stdout));
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(await clientOf(url, token).json("/v1/me")).toEqual({ user: "owner" });
  const second = await place.run(["serve", "http", "--port", new URL(url).port]);
  expect([second.code, second.stderr]).toEqual([2, expect.stringContaining("Give another --port")]);
});

it("keeps its tokens from commands, hooks, the model and its own output", async () => {
  const config = { servers: { shell }, users: { bob: "${BOB}" }, hooks: { prompt: [{ run: "env > hook.txt" }] } };
  const files = { "agent.yaml": config, "leak.txt": `is ${TOKENS.bob}` };
  const place = await agentProject([run("env > shell.txt; cat leak.txt"), "Done."], files);
  const { client, url, output } = await serve(place, { MAITRE_TOKEN: TOKENS.alice, BOB: TOKENS.bob, OTHER: "kept" });
  await client.json("/v1/runs", { prompt: "Go." });
  expect(await clientOf(url, TOKENS.bob).json("/v1/me")).toEqual({ user: "bob" });
  expect(resultsIn(place.api.requests[1])[0].text).toContain("is [secret]");
  for (const text of [place.read("hook.txt"), place.read("shell.txt")]) expect(text).toContain("OTHER=kept");
  expect(place.read("hook.txt") + place.read("shell.txt") + output.stdout + output.stderr).not.toContain(
    "0123456789abcdef",
  );
});

it.each(["SIGTERM", "SIGKILL"])("carries its own runs on after %s, and writes nothing twice", async (signal) => {
  let isBack = false;
  const replies = (request) => {
    if (JSON.stringify(request).includes("From cron")) return { text: "Half", break: "stall" };
    if (request.messages.length === 1) return run("echo once >> count.txt");
    return isBack ? "Done." : { text: "Almost", break: "stall" };
  };
  const place = await agentProject(replies, { "agent.yaml": { servers: { shell } } });
  const post = ({ client }) => client.json("/v1/runs", { prompt: "Count." }, { ...ASYNC, "Idempotency-Key": "k" });
  const cron = place.start(["run", "From cron", "--on-ask", "wait"]);
  const first = await serve(place, OWNER);
  const { session } = await post(first);
  const path = `/v1/sessions/${session}/events`;
  let last;
  for await (last of eventsOf(await first.client.request(path))) if (last.event.type === "text") break;
  await until(() => place.api.count === 3);
  const { sessions } = await first.client.json("/v1/sessions");
  const { id: other, status } = sessions.find(({ id }) => id !== session);
  expect(status).toBe("running");
  expect(await refusalOf(first.client.request(`/v1/sessions/${other}/cancel`, ""))).toBe("409 in_use");
  for (const { child } of [first, cron]) child.kill(signal);
  await Promise.all([first.done, cron.done]);

  isBack = true;
  const second = await serve(place, OWNER);
  const rest = [];
  for await (const { id, event } of eventsOf(
    await second.client.request(path, undefined, { "Last-Event-ID": last.id }),
  )) {
    if (id) rest.push(event);
    if (event.type === "result") break;
  }
  expect(rest.at(-1)).toMatchObject({ stop: "completed", text: expect.stringMatching(/Done\.$/) });
  expect(rest.some(({ type }) => type === "discard")).toBe(signal === "SIGKILL");
  expect(await post(second)).toEqual({ session });
  expect([place.read("count.txt"), place.api.count]).toEqual(["once\n", 4]);
  expect((await second.client.json("/v1/sessions?status=interrupted")).sessions).toMatchObject([{ id: other }]);
  expect((await second.client.json(`/v1/sessions/${other}`)).status).toBe("interrupted");
});

it.each([
  ["SIGTERM", 143, "wrote"],
  ["SIGINT", 130, "wrote"],
  ["SIGKILL", null, "unknown"],
])("at %s in the middle of a write, exits with %s, and the model later hears: %s", async (signal, code, heard) => {
  const command = "echo once >> count.txt; for i in $(seq 600); do [ -e go ] && break; sleep 0.1; done; echo wrote";
  const place = await agentProject([run(command), "Done."], { "agent.yaml": { servers: { shell } } });
  const first = await serve(place, OWNER);
  const post = ({ client }) => client.request("/v1/runs", { prompt: "Count." }, { "Idempotency-Key": "k" });
  const waiting = post(first).catch(() => undefined);
  await until(() => place.exists("count.txt"));
  first.child.kill(signal);
  const response = await waiting;
  place.write("go", "");
  expect([response?.status, response?.headers.get("Retry-After")]).toEqual(code ? [503, "5"] : [undefined, undefined]);
  expect((await first.done).code).toBe(code);

  expect(await (await post(await serve(place, OWNER))).json()).toMatchObject({ stop: "completed", text: "Done." });
  expect(resultsIn(place.api.requests[1])[0].text).toContain(heard);
  expect(place.read("count.txt")).toBe("once\n");
});

it.each(ERAS)("under --tools, lets a %s client's write finish at SIGTERM, and answers each call", async (era) => {
  const place = await agentProject([], { "agent.yaml": { servers: { shell, asks: { builtin: "shell" } } } });
  const { url, child, done } = await serve(place, OWNER, "--tools");
  const { call, seen } = await connectOverHttp(era, url, TOKENS.alice, () => new Promise(() => {}));
  const unanswered = call("asks__run", { command: "touch never" });
  unanswered.catch(() => {});
  await until(() => seen.questions.length > 0);
  const write = call("shell__run", { command: "touch began; until [ -e go ]; do sleep 0.1; done; echo wrote" });
  await until(() => place.exists("began"));
  child.kill("SIGTERM");
  await until(() => fetch(`${url}/health`).then(({ ok }) => !ok, Boolean));
  place.write("go", "");
  expect(textOf(await write)).toContain("wrote");
  // A modern client has no request open while its question is.
  if (era === "1.x") expect(textOf(await unanswered)).toContain("not started");
  expect([(await done).code, place.exists("never")]).toEqual([143, false]);
});

it("ends the sessions of a killed service's MCP clients, and leaves those of a live one", async () => {
  const place = await agentProject([], { "agent.yaml": { servers: { shell } } });
  const [killed, live] = [await serve(place, OWNER, "--tools"), await serve(place, OWNER, "--tools")];
  for (const { url } of [killed, live])
    await (await connectOverHttp("1.x", url, TOKENS.alice)).call("shell__run", { command: "true" });
  killed.child.kill("SIGKILL");
  await killed.done;
  const { sessions } = await (await serve(place, OWNER)).client.json("/v1/sessions");
  expect(sessions.map(({ status }) => status)).toEqual(["running", "interrupted"]);
});

it("holds callers to its flags and its limits", async () => {
  const place = await agentProject([{ text: "Half", break: "stall" }]);
  const flags = ["--max-runs", "1", "--max-turns", "3", "--read-only", "--url", "https://agent.example.test"];
  const { client } = await serve(place, OWNER, ...flags);
  const post = (body, headers?) => client.request("/v1/runs", { prompt: "Go.", ...body }, { ...ASYNC, ...headers });
  for (const wider of [{ maxTurns: 4 }, { readOnly: false }]) expect(await refusalOf(post(wider))).toBe("403 too_wide");
  expect(await refusalOf(post({ prompt: "x".repeat(4 * 1024 * 1024) }))).toBe("413 too_large");
  expect((await post({ maxTurns: 3 }, { Origin: "https://agent.example.test" })).status).toBe(202);
  expect(await refusalOf(post({}))).toBe("429 too_many_runs");
});

it("sends an approval's link to a hook, and shares the session with `approve` and `sessions`", async () => {
  const config = {
    servers: { shell: { builtin: "shell" } },
    hooks: { question: [{ run: "cat > new && mv new heard" }] },
  };
  const place = await agentProject([run("echo once >> count.txt"), "Done."], { "agent.yaml": config });
  const { client, url } = await serve(place, OWNER);
  const { session } = await client.json("/v1/runs", { prompt: "Count." });
  await until(() => place.exists("heard"));
  expect(JSON.parse(place.read("heard"))).toMatchObject({ url: `${url}/#/sessions/${session}`, user: "owner" });

  expect((await place.run(["approve", session])).stdout).toBe("Done.\n");
  const { events } = await client.reaches(session, "completed");
  expect(events.find(({ type }) => type === "answer").user).toContain(`@${hostname()}`);
  expect(place.read("count.txt")).toBe("once\n");
  expect((await place.run(["sessions", "--by", "user", "--since", "1d"])).stdout).toMatch(/^owner /m);
});
