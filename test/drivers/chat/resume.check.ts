import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textIn } from "../../support/agent.ts";
import { openChat } from "./open-chat.ts";

async function say(t, message, reply) {
  t.send(message);
  await t.waitFor(reply);
  await t.idle();
}

async function leave(t) {
  t.press("C-d");
  await t.waitFor(/^\$ ?\n*$(?![\s\S])/m, t.screen);
}

const sessionOf = async (t, ...flags) => (await t.run(["run", "--json", ...flags, "Go."])).json().session;

test("each resumed session brings its own mode, and one with no message has nothing to carry on", async () => {
  const t = await openChat(["One.", "Two."]);
  const [edit, plan] = [await sessionOf(t, "--mode", "edit"), await sessionOf(t, "--mode", "plan")];
  await say(t, `/resume ${edit}`, /One\.[\s\S]*edit mode/);
  await say(t, `/resume ${plan}`, "Two.");
  expect(t.screen()).toContain("plan mode");

  const empty = (await t.run(["sessions", "fork", edit, "--before", "1"])).stdout.trim();
  await say(t, `/resume ${empty}`, `Resumed session ${empty}`);
  expect(t.all()).not.toContain("did not finish");
});

test("resume attaches the file of the folder that it was typed in", async () => {
  const t = await openChat(["One.", "Two."], { files: { "a.txt": "at the top", "sub/a.txt": "below" } });
  await say(t, "first", "One.");
  await leave(t);
  t.send("cd sub");
  await t.launch("resume last --attach a.txt");
  await say(t, "look", "Two.");
  expect(textIn(t.api.requests.at(-1).messages.at(-1))).toContain("below");
});

test("a command's output waits for a message that is sent, and the key's advice works without a config", async () => {
  const t = await openChat(["One."], { env: { ANTHROPIC_API_KEY: "" } });
  await t.waitFor("↑↓ and enter", t.screen);
  t.press("Escape");
  await t.waitFor("type /reload after");
  await say(t, "!echo marker-$((1+1))", "The model sees this");
  await say(t, "first", /› first\n[\s\S]*needs an API key/);
  t.write("agent.yaml", { model: { name: "claude-sonnet-5-6", apiKey: t.env.ANTHROPIC_API_KEY } });
  await t.answer("y");
  await t.waitFor("Applied.");
  await say(t, "again", "One.");
  expect(textIn(t.api.requests.at(-1).messages.at(-1))).toContain("marker-2");

  await leave(t);
  rmSync(join(t.dir, "agent.yaml"));
  await t.launch();
  await t.waitFor("↑↓ and enter", t.screen);
  t.press("Escape");
  await t.waitFor("maitre init");
});
