import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, latch, resultsIn, textIn } from "../../support/agent.ts";
import { ROOT, until } from "../../support/project.ts";
import { openChat } from "./open-chat.ts";

const write = (path) => calls(["files__write_file", { path, content: "a" }]);
const run = (command) => calls(["shell__run", { command }]);

async function chat(replies, args = "") {
  const terminal = await openChat(replies, { args });
  return { ...terminal, showsMode: (mode) => terminal.waitFor(`${mode} mode ·`, terminal.screen) };
}

test("a plan is revised and carried out, and Shift+Tab changes the mode in the middle of a run", async () => {
  const thinking = latch();
  const replies = [write("a"), "First plan.", "Second plan.", write("b"), { ...run("touch c"), hold: thinking.opened }];
  const t = await chat([...replies, "Done."], "--mode plan");
  await t.showsMode("plan");
  t.send("Add a feature");
  await t.waitFor("↑↓ and enter", t.screen);
  expect(resultsIn(t.api.requests[1])[0].text).toContain("plan mode");
  t.send("add tests too");
  await t.waitFor("Second plan.");
  await t.answer("Enter");
  await t.showsMode("edit");
  await until(() => t.api.requests.length === 5);
  expect(textIn(t.api.requests[3].messages.at(-1))).toMatch(/Carry out the plan\.[\s\S]*The mode is edit/);

  t.press("BTab");
  await t.showsMode("auto");
  thinking.open();
  await t.waitFor("Done.");
  expect(["a", "b", "c"].filter(t.exists)).toEqual(["b", "c"]);
  expect(t.all()).not.toContain("needs approval");
  await t.idle();
  t.press("BTab", "BTab");
  await t.showsMode("ask");
});

test("an approval offers all edits, and a prefix that can be edited and remembered", async () => {
  const t = await chat([write("a"), write("b"), run("mkdir -p c"), run("mkdir -p d"), run("mkdir e"), "Done."]);
  t.send("Go");
  await t.answer("e");
  await t.waitFor("$ mkdir -p c");
  await t.showsMode("edit");
  await t.answer("p");
  await t.waitFor("› mkdir *", t.screen);
  t.press("BSpace");
  t.send("-p *");
  await t.waitFor("$ mkdir e");
  expect(["a", "b", "c", "d", "e"].filter(t.exists)).toEqual(["a", "b", "c", "d"]);
  await t.answer("r");
  await t.waitFor("› mkdir *", t.screen);
  t.press("Enter");
  await t.waitFor("Done.");
  expect(t.read("agent.local.yaml")).toContain('"mkdir *"');
});

test("an approval offers another server's tool for the whole workspace", async () => {
  const script = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
  const servers = { other: { command: process.execPath, args: [script, "."] } };
  const make = (path) => calls(["other__create_directory", { path }]);
  const t = await openChat([make("a"), make("b/c"), make(".git/hooks"), "Done."], { config: { servers } });
  t.send("Go");
  await t.waitFor("allow create_directory anywhere in the workspace", t.screen);
  await t.answer("w");
  await until(() => t.api.requests.length === 3);
  await t.waitFor(".git/hooks", t.screen);
  await t.answer("n");
  t.press("Enter");
  await t.waitFor("Done.");
  expect(["a", "b/c", ".git"].filter(t.exists)).toEqual(["a", "b/c"]);
});
