import { expect, test } from "vitest";
import { testHost, textIn } from "../../support/agent.ts";

test("a fork before a message goes on as if that had never been sent", async () => {
  const { host, api, run } = await testHost(["One.", "Two.", "Other."]);
  const { session } = await host.run("first");
  await host.run("second", { session });
  expect((await run(["sessions", "show", session])).stdout).toContain("(message 2)\n> second");
  const copy = (await run(["sessions", "fork", session, "--before", "2"])).stdout.trim();
  await host.run("instead", { session: copy });
  expect(api.requests.at(-1).messages.map(textIn)).toEqual(["first", "One.", "instead"]);

  const past = await run(["sessions", "fork", session, "--before", "3"]);
  expect(past).toMatchObject({ code: 2, stderr: expect.stringContaining("has 2 messages of yours") });
});

test("a message in the place of an id is answered with the command that sends it", async () => {
  const { run } = await testHost([]);
  const { code, stderr } = await run(["resume", "add a test"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("maitre resume last 'add a test'")]);
});
