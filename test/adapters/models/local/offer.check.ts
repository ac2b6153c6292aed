import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { openTerminal } from "../../../drivers/chat/terminal.ts";
import { serve } from "../../../support/fake-hub.ts";
import { CLI, project } from "../../../support/project.ts";

/** A terminal with no key, beside a llama-server with one model and an Ollama with none. */
async function keylessTerminal(files) {
  const ollama = await serve((_, response) => response.end('{"data":null}'));
  const reply = { choices: [{ message: { content: "Hello from tiny." }, finish_reason: "stop" }] };
  const llama = await serve(({ method }, response) => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(method === "POST" ? reply : { data: [{ id: "tiny" }] }));
  });
  const work = project(files, { OLLAMA_HOST: ollama.url, LLAMA_BASE_URL: llama.url });
  const terminal = openTerminal(work, { columns: 140 });
  onTestFinished(() => void [terminal.close(), ollama.close(), llama.close()]);
  return { ...work, ...terminal };
}

test("the chat offers models that need no key, and its first message waits for the choice", async () => {
  const t = await keylessTerminal({ "agent.yaml": "servers: {}\n" });
  t.send(`'${process.execPath}' '${CLI}' chat Hi`);
  await t.waitFor(/❯ llamacpp\/tiny.*\n.*local: .*downloads 2.5 GB/);
  t.press("Enter");
  await t.waitFor("Hello from tiny.");
});

test("init writes the model that is picked", async () => {
  const t = await keylessTerminal();
  t.send(`'${process.execPath}' '${CLI}' init`);
  await t.waitFor(/1\. llamacpp\/tiny[\s\S]*2\. local[\s\S]*Type a number/);
  t.send("2");
  await t.waitFor("Next: see the tools");
  expect(parse(t.read("agent.yaml")).model).toBe("local");
});

test("a chat with no key says how to take one from .env, and that works", async () => {
  const t = await keylessTerminal({ "agent.yaml": "servers: {}\n" });
  t.send(`'${process.execPath}' '${CLI}' chat`);
  await t.waitFor("None: I will set a key");
  t.press("Escape");
  await t.waitFor("type /reload after you edit .env");
  t.write(".env", "ANTHROPIC_API_KEY=dummy-key\n");
  t.send("/reload");
  // The window's share is known only once the model has opened.
  await t.waitFor(/Applied[\s\S]*context 0%/);
});
