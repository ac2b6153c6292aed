import { renameSync } from "node:fs";
import { hostname } from "node:os";
import { expect, test, vi } from "vitest";
import { storeAnswer } from "../../host/runtime/late-answer.ts";
import { agentProject, appTool, calls, testHost } from "../support/agent.ts";
import { jsonLines } from "../support/project.ts";

const send = (sent = []) => appTool("send", (args) => `Sent ${sent.push(args)}.`, { readOnly: false });
const hookThat = (run) => ({ publicUrl: "https://agent.example.com/", hooks: { question: [{ run }] } });

test("the question hook hears of each question once, with its link, and text stays text", async () => {
  const text = '$(touch made) `touch made` "\n<!channel>';
  const replies = [calls(["app__send", { text }]), calls(["app__send", { text: "again" }]), "Done."];
  const config = hookThat("cat >> heard; echo '{ not JSON'");
  const { host, read, exists } = await testHost(replies, { config, tools: [send()] });
  const { session, pending } = await host.run("Tell them", { onAsk: "wait", user: "ann" });
  expect((await host.run(undefined, { session })).stop).toBe("waiting");
  const url = `https://agent.example.com/#/sessions/${session}`;
  expect(jsonLines(read("heard"))).toEqual([
    { event: "question", session, url, title: "Tell them", user: "ann", ...pending[0], arguments: { text } },
  ]);
  await host.sessions.answer(session, { accept: true }).result;
  await host.sessions.answer(session, { accept: true }).result;
  expect(jsonLines(read("heard")).map((heard) => heard.arguments.text)).toEqual([text, "again"]);
  expect(exists("made")).toBe(false);
});

test("a subagent's question is told once, under the session that people see", async () => {
  const config = { ...hookThat("cat >> heard"), agents: { helper: { description: "Helps." } } };
  const replies = [calls(["task", { agent: "helper", prompt: "Send it" }]), calls(["app__send"])];
  const { host, read } = await testHost(replies, { config, tools: [send()] });
  const { session } = await host.run("Go", { onAsk: "wait" });
  expect(jsonLines(read("heard"))).toMatchObject([{ session, tool: "app__send" }]);
});

test("a question hook that fails gives a warning, and the question can be answered", async () => {
  const config = hookThat("echo no chat >&2; exit 2");
  const { host } = await testHost([calls(["app__send"]), "Done."], { config, tools: [send()] });
  const warnings = [];
  const onEvent = (event) => event.type === "warning" && warnings.push(event.message);
  const { session, stop } = await host.run("Go", { onAsk: "wait", onEvent });
  expect([stop, warnings]).toEqual(["waiting", [expect.stringContaining("exit code 2: no chat")]]);
  expect((await host.sessions.answer(session, { accept: true }).result).stop).toBe("completed");
});

test("a stored answer continues the run, whose limits do not count the wait", async () => {
  const sent = [];
  const { host } = await testHost([calls(["app__send"]), "Done."], { tools: [send(sent)] });
  const { session } = await host.run("Go", { onAsk: "wait", maxTime: 3_600_000 });
  vi.setSystemTime(Date.now() + 86_400_000);
  try {
    await storeAnswer(await host.store(), session, { accept: true });
    await expect(storeAnswer(await host.store(), session, { accept: false })).rejects.toThrow("not waiting");
    expect(await host.run(undefined, { session })).toMatchObject({ stop: "completed", turns: 2 });
  } finally {
    vi.useRealTimers();
  }
  expect(sent).toHaveLength(1);
});

test("approve without the workspace records who answered, and resume makes the call where it belongs", async () => {
  const config = { servers: { files: { builtin: "filesystem", args: ["."] } } };
  const replies = [calls(["files__write_file", { path: "a.txt", content: "A" }]), "Written."];
  const { run, dir, home, read, exists, log } = await agentProject(replies, { "agent.yaml": config });
  const { session } = (await run(["run", "Write it", "--on-ask", "wait", "--json"])).json();
  renameSync(dir, `${dir}-away`);
  const approved = await run(["approve", session, "--json"], { cwd: home, env: { ANTHROPIC_API_KEY: "" } });
  expect([approved.code, approved.json().type, exists(dir)]).toEqual([0, "answered", false]);
  expect(log(session).at(-1).user).toContain(`@${hostname()}`);
  renameSync(`${dir}-away`, dir);
  expect([(await run(["resume", session])).stdout, read("a.txt")]).toEqual(["Written.\n", "A"]);
});
