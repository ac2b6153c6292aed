import { expect, test } from "vitest";
import { errorResult } from "../../host/core/tool.ts";
import { appTool, calls, resultsIn, testHost } from "../support/agent.ts";

const question = { kind: "form", server: "app", message: "Sure?", schema: { type: "object", properties: {} } };
const declined = errorResult("The user declined.");

test.each([
  ["between its rounds", (_, { resumed }) => (resumed ? declined : { question, state: "opaque" })],
  ["while it runs", (_, { ask }) => ask(question).then(() => declined)],
])("the model can tell a person's no from nobody's answer, when a call asks %s and fails", async (_, run) => {
  const replies = [calls(["app__book"]), "Done.", calls(["app__book"]), "Done."];
  const { host, api } = await testHost(replies, { tools: [appTool("book", run)] });
  await host.run("Go", { onAsk: "allow" });
  await host.run("Go", { onAsk: "allow", ask: async () => ({ accept: false }) });
  expect(resultsIn(api.requests[1])[0].text).toContain("Nobody was there to answer");
  expect(resultsIn(api.requests[3])[0].text).toBe("The user declined.");
});
