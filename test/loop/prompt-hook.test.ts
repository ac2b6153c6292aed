import { expect, test } from "vitest";
import { testHost } from "../support/agent.ts";
import { until } from "../support/project.ts";

const withHook = (run) => ({ config: { hooks: { prompt: [{ run }] } } });

test("a run that is out of time during a prompt hook ends as max_time", async () => {
  const { host } = await testHost([], withHook("sleep 30"));
  expect(await host.run("Go", { maxTime: 200 })).toMatchObject({
    stop: "max_time",
    error: expect.stringContaining("--max-time"),
  });
});

test("an interrupt during a prompt hook is logged with its user", async () => {
  const { host, entries, exists } = await testHost([], withHook("touch began; sleep 30"));
  const run = host.sessions.start("Go");
  await until(() => exists("began"));
  await run.cancel({ user: "alice" });
  expect((await entries(run.session)).at(-1)).toMatchObject({ type: "stop", reason: "interrupted", user: "alice" });
});

test("a message that a hook refuses does not get the answer to the one before", async () => {
  const { host } = await testHost(["Paris."], withHook("! grep -q Spain || exit 2"));
  const { session } = await host.run("The capital of France?");
  expect(await host.run("And of Spain?", { session })).toMatchObject({ stop: "hook_stopped", text: "" });
  expect(await host.run(undefined, { session })).toMatchObject({ stop: "completed", text: "Paris." });
});
