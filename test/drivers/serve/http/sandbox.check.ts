import { expect, test } from "vitest";
import { calls } from "../../../support/agent.ts";
import { connectOverHttp, LIBRARY } from "../clients.ts";
import { TOKENS, testService } from "./support.ts";

const review = { type: "ref/prompt", name: "library__review" };

test.each([
  ["prompt", async (client) => (await client.getPrompt({ name: "library__access" })).messages[0].content.text],
  [
    "completion",
    async (client) =>
      (await client.complete({ ref: review, argument: { name: "access", value: "" } })).completion.values[0],
  ],
])("a client's %s is made in its own sandbox, and not in that of the last run", async (_, access) => {
  const library = { ...LIBRARY, default: "allow", shared: true, sandbox: { write: ["."] } };
  const { start } = await testService([calls(["library__pid"]), "Done."], { config: { servers: { library } } });
  const { url, bob } = await start({ tools: true });
  const { client } = await connectOverHttp("2.x modern", url, TOKENS.alice);
  expect(await access(client)).toBe("may write");
  expect((await bob.json("/v1/runs", { prompt: "Look.", readOnly: true })).stop).toBe("completed");
  expect(await access(client)).toBe("may write");
});
