import { expect, it } from "vitest";
import { agentProject, calls, resultsIn } from "../../../support/agent.ts";
import { until } from "../../../support/project.ts";
import { ASYNC, clientOf, eventsOf, refusalOf, TOKENS } from "./support.ts";

const shell = { builtin: "shell", default: "allow" };
const run = (command) => calls(["shell__run", { command }]);

async function serve({ start }, env = {}) {
  const started = start(["serve", "http", "--port", "0"], { env });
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
  const env = { MAITRE_TOKEN: TOKENS.alice };
  const post = ({ client }) => client.json("/v1/runs", { prompt: "Count." }, { ...ASYNC, "Idempotency-Key": "k" });
  const cron = place.start(["run", "From cron", "--on-ask", "wait"]);
  const first = await serve(place, env);
  const { session } = await post(first);
  const path = `/v1/sessions/${session}/events`;
  let last;
  for await (last of eventsOf(await first.client.request(path))) if (last.event.type === "text") break;
  await until(() => place.api.count === 3);
  const { sessions } = await first.client.json("/v1/sessions");
  const { id: other } = sessions.find(({ id }) => id !== session);
  expect(await refusalOf(first.client.request(`/v1/sessions/${other}/cancel`, ""))).toBe("409 in_use");
  for (const { child } of [first, cron]) child.kill(signal);
  await Promise.all([first.done, cron.done]);

  isBack = true;
  const second = await serve(place, env);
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
});
