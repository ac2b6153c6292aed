/** Answering in the page, in Chromium. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withJournal } from "../../../../../host/adapters/store/sessions.ts";
import { calls, latch, resultsIn } from "../../../../support/agent.ts";
import { overflow, shoot } from "../../../../support/browser.ts";
import { ROOT, until } from "../../../../support/project.ts";
import { connectOverHttp } from "../../clients.ts";
import { TOKENS, testService } from "../support.ts";
import { button, PHONE, shows, startRun, useBrowser } from "./support.ts";

const open = useBrowser();

const config = {
  servers: {
    files: { builtin: "filesystem", args: ["."], allow: ["read_file"], default: "ask" },
    shell: { builtin: "shell", default: "ask" },
  },
};
const SOURCE = "export const retry = {\n  attempts: 3,\n  delayMs: 100,\n};\n";
const files = { "src/retry.ts": SOURCE };
const read = { text: "I will look at the settings first.", ...calls(["files__read_file", { path: "src/retry.ts" }]) };
const edit = calls(["files__edit_file", { path: "src/retry.ts", old_text: "attempts: 3", new_text: "attempts: 5" }]);
const run = (command) => calls(["shell__run", { command }]);
const DONE = `A request is tried **five** times, as set in \`src/retry.ts\`.

| Setting | Before | After |
| --- | --: | --: |
| attempts | 3 | 5 |
| delayMs | 100 | 100 |

- The delay is the same.
- No test depends on the number.`;

test("one user starts a run, a second approves its diff, and the first sees it finish across a reload", async () => {
  const replies = ["All green.", run("git push origin release-2.4"), read, edit, DONE];
  const place = await testService(replies, { config, files });
  await place.bob.json("/v1/runs", { prompt: "Summarise last night's build" });
  await place.bob.json("/v1/runs", { prompt: "Publish the release branch" });
  const alice = await open(place.url, TOKENS.alice);
  await startRun(alice, "Uploads fail too early. Raise the retries to five.");
  await shows(alice, "files__edit_file needs approval");
  await alice.reload();
  await shows(alice, "files__edit_file needs approval");

  const bob = await open(place.url, TOKENS.bob);
  const card = bob.getByRole("article", { name: "files__edit_file needs approval" });
  await card.getByRole("button", { name: "Approve", disabled: false }).waitFor();
  expect(await card.locator(".removed, .added").allTextContents()).toEqual(["-  attempts: 3,", "+  attempts: 5,"]);
  expect([await bob.title(), bob.url()]).toEqual(["(2) maitre", `${place.url}/`]);
  await shoot(bob, "page-overview");
  await shoot(alice, "page-waiting");
  expect(place.read("src/retry.ts")).toBe(SOURCE);
  await button(card, "Approve").dblclick();
  await shows(bob, "You approved it.");

  await shows(alice, /^files__edit_file path="src\/retry.ts" .* was approved by bob\.$/);
  await shows(alice, "No test depends on the number.");
  await alice.locator("main header .badge", { hasText: "completed" }).waitFor();
  expect(place.read("src/retry.ts")).toContain("attempts: 5");
  expect(await alice.locator(".transcript > li").nth(1).textContent()).toBe(read.text);
  expect(await alice.locator(".call .badge").allTextContents()).toEqual(["ok", "ok"]);
  expect((await place.bob.json("/v1/sessions?status=waiting")).sessions).toHaveLength(1);
  await shoot(alice, "page-session");
  await alice.emulateMedia({ colorScheme: "dark" });
  await shoot(alice, "page-dark");

  await bob.getByRole("link", { name: "Open the session" }).click();
  await shows(bob, "Only alice can reply here.");
});

test("on a phone a command is shown whole, with what is invisible spelled out, and nothing scrolls sideways", async () => {
  const command = `echo ${"x".repeat(300)} a\u200bb\u00a0c \u202etxt \u{e0041}\n${"true\n".repeat(20)}touch end`;
  const wide = `|${" column |".repeat(20)}\n|${"-|".repeat(20)}\n\n\`\`\`\n${"y".repeat(400)}\n\`\`\`\n${"z".repeat(200)}`;
  const place = await testService([read, edit, { text: wide, ...run(command) }], { config, files });
  const { session } = await place.alice.json("/v1/runs", { prompt: "Raise the retries to five" });
  const page = await open(place.url, TOKENS.alice, PHONE);
  await page.getByRole("button", { name: "Approve", disabled: false }).waitFor();
  await shoot(page, "page-phone");
  await button(page, "Approve").tap();

  const preview = page.locator(".preview.command");
  await preview.waitFor();
  expect(await preview.locator("div").allTextContents()).toEqual([
    `$ echo ${"x".repeat(300)} aU+200BbU+00A0c \\u202etxt U+E0041`,
    ...Array(20).fill("  true"),
    "  touch end",
  ]);
  const hidden = await preview.evaluate((box) => [
    box.scrollWidth - box.clientWidth,
    box.scrollHeight - box.clientHeight,
  ]);
  expect([hidden, await overflow(page)]).toEqual([[0, 0], 0]);

  await page.goto(`${place.url}/#/sessions/${session}`);
  await shows(page, "Cancel run");
  expect((await preview.boundingBox()).y).toBeGreaterThan(60);
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot(page, "page-phone-dark");
  await page.locator(".call summary").first().tap();
  await shows(page, "delayMs: 100");
  expect(await overflow(page)).toBe(0);
});

test("the keyboard alone signs in, starts a run and refuses with a reason, and updates leave the focus", async () => {
  const place = await testService([run("touch made"), "Other work.", "I will not."], { config });
  const page = await open(place.url);
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.tagName);
  async function tabTo(label) {
    for (let presses = 0; presses < 12 && (await focused()) !== label; presses++) await page.keyboard.press("Tab");
    expect(await focused()).toBe(label);
  }
  await page.getByLabel("Token").waitFor();
  await page.keyboard.type("wrong\n");
  await shows(page, "does not accept this token");
  await shoot(page, "page-sign-in");
  await page.keyboard.press("Control+a");
  await page.keyboard.type(` ${TOKENS.alice} \n`);
  await shows(page, "Nothing waits");
  await tabTo("Prompt");
  await page.keyboard.type("Make a file");
  await page.keyboard.press("Control+Enter");
  await page.getByRole("button", { name: "Refuse", disabled: false }).waitFor();
  await page
    .getByRole("status")
    .getByText(/for an answer/)
    .waitFor();
  await tabTo("Reason for refusing");
  await page.keyboard.type("Not ");
  await place.bob.json("/v1/runs", { prompt: "Something else" });
  await page.getByRole("link", { name: /Something else/ }).waitFor();
  await page.keyboard.type("today\n");

  await shows(page, 'shell__run command="touch made" was refused by alice: Not today');
  await page.getByRole("status").getByText("The run is complete.").waitFor();
  // The card goes with the next list, which can come after the last event.
  await page.locator("main header .badge", { hasText: "completed" }).waitFor();
  expect(resultsIn(place.api.requests[2])[0].text).toContain("Not today");
  expect(place.exists("made")).toBe(false);
  await page.keyboard.press("Tab");
  expect(await focused()).toBe("Reply");
});

test("a page that is behind says that someone else answered first, and cannot approve the next call", async () => {
  const place = await testService([run("touch first"), run("touch second")], { config });
  const { session } = await place.alice.json("/v1/runs", { prompt: "Go" });
  const page = await open(place.url, TOKENS.bob);
  await shows(page, "touch first");
  await page.route(/v1\/sessions\?/, (route) => route.abort());
  await place.alice.json(`/v1/sessions/${session}/answer`, { accept: true });
  await until(async () => (await place.alice.reaches(session, "waiting")).turns === 2);
  await button(page, "Approve").click();
  await shows(page, /Someone else has answered first.*Your answer was not used/);
  await page.unrouteAll();
  await shows(page, "touch second");
  expect([place.exists("first"), place.exists("second")]).toEqual([true, false]);
});

test("a session that another process holds is not said to be answered, and the typed reason stays", async () => {
  const place = await testService([run("touch first")], { config });
  const { session } = await place.alice.json("/v1/runs", { prompt: "Go" });
  const page = await open(place.url, TOKENS.bob);
  await page.getByLabel("Reason for refusing").fill("Not today");
  await withJournal(await place.service.host.store(), session, async () => {
    await button(page, "Refuse").click();
    await page.getByRole("article").getByRole("alert").waitFor();
  });
  expect(await page.getByText(/Someone else/).count()).toBe(0);
  expect(await page.getByLabel("Reason for refusing").inputValue()).toBe("Not today");
});

test("a card that newer ones push off the list is not said to be answered", async () => {
  const place = await testService(() => run("touch one"), { config });
  const start = (prompt) => place.alice.json("/v1/runs", { prompt });
  const page = await open(place.url, TOKENS.bob);
  await start("The oldest");
  for (let number = 0; number < 24; number++) await start("Another");
  const oldest = page.getByRole("article").filter({ hasText: "The oldest" });
  await oldest.waitFor();
  const { session } = await start("The newest");
  await oldest.waitFor({ state: "detached" });
  expect(await page.locator(".questions .notice").count()).toBe(0);
  await place.alice.json(`/v1/sessions/${session}/cancel`, {});
  await shows(page, "Someone else has answered first, or the question was withdrawn.");
});

test("a question that is open in an MCP client is shown, and has no buttons", async () => {
  const place = await testService([run("touch first"), "Done."], { config });
  const hold = latch();
  const { call } = await connectOverHttp("1.x", place.url, TOKENS.alice, () =>
    hold.opened.then(() => ({ action: "decline" })),
  );
  const page = await open(place.url, TOKENS.bob);
  const result = call("run_agent", { prompt: "Go" });
  await shows(page, "touch first");
  await shows(page, "can be answered only there");
  expect(await button(page, "Approve").count()).toBe(0);
  hold.open();
  await page.goto(`${place.url}/#/sessions/${(await result).structuredContent.session}`);
  await shows(page, "was declined by alice's client");
});

test("two calls of one reply are answered one by one", async () => {
  const both = calls(["files__read_file", { path: "one" }], ["files__read_file", { path: "two" }]);
  const servers = { files: { builtin: "filesystem", args: ["."], default: "ask" } };
  const place = await testService([both, "Done."], { config: { servers }, files: { one: "1", two: "2" } });
  await place.alice.json("/v1/runs", { prompt: "Go" });
  const page = await open(place.url, TOKENS.bob);
  const card = (name) => page.getByRole("article").filter({ hasText: `path: ${name}` });
  await card("two").getByRole("textbox").fill("Not that one");
  await button(card("one"), "Approve").click();
  await shows(page, "You approved it.");
  await until(async () => (await place.bob.json("/v1/sessions?status=waiting")).sessions[0]?.pending.length === 1);
  await page.reload();
  expect(await card("two").getByRole("textbox").inputValue()).toBe("Not that one");
  await button(card("two"), "Refuse").click();
  await shows(page, "Nothing waits");
  await shows(page, "You refused it.");
  await until(() => place.api.requests[1]);
  expect(resultsIn(place.api.requests[1]).map(({ isError }) => isError)).toEqual([false, true]);
});

test("a reply's other cards stay while an approved call runs, and a refusal is not put down to someone else", async () => {
  const commands = ["until test -e go; do sleep 0.1; done", "touch two", "touch three"];
  const reply = calls(...commands.map((command) => ["shell__run", { command }]));
  const place = await testService([reply, "Done."], { config });
  await place.alice.json("/v1/runs", { prompt: "Go" });
  const page = await open(place.url, TOKENS.bob);
  const card = (text) => page.getByRole("article").filter({ hasText: text });
  await button(card("until"), "Approve").click();
  await card("touch two").getByText("Another call of this reply is under way.").waitFor();
  expect(await page.getByRole("article").getByRole("button", { disabled: true }).count()).toBe(4);
  await card("touch two").getByRole("textbox").focus();
  await page.keyboard.type("Not ");
  await shoot(page, "page-on-hold");

  writeFileSync(join(place.dir, "go"), "");
  await card("touch two").getByRole("button", { name: "Refuse", disabled: false }).waitFor();
  await page.keyboard.type("today\n");
  await shows(page, "Nothing waits");
  expect(await page.locator(".questions .notice").textContent()).toContain("You refused it.");
  await until(() => place.api.requests[1]);
  expect(resultsIn(place.api.requests[1])[1].text).toContain("Not today");
  expect([place.exists("two"), place.exists("three")]).toEqual([false, false]);
});

test("an answer names its own call, and not just the tool that the reply's other calls share", async () => {
  const reply = calls(...["one", "two", "three"].map((name) => ["shell__run", { command: `touch ${name}` }]));
  const place = await testService([reply, "Done."], { config });
  await place.alice.json("/v1/runs", { prompt: "Go" });
  const page = await open(place.url, TOKENS.bob, PHONE);
  await button(page.getByRole("article").filter({ hasText: "touch three" }), "Approve").click();
  await shows(page, "You approved it.");
  expect(await page.locator(".questions .notice code").textContent()).toBe('shell__run command="touch three"');
  await page.getByRole("link", { name: "Open the session" }).click();
  await shows(page, "was approved by");
  expect(await page.getByText("was approved by").allTextContents()).toEqual([
    'shell__run command="touch three" was approved by bob.',
  ]);
});

test("a call that is asked anew keeps its place among the reply's cards", async () => {
  const write = (path, content) => ["files__write_file", { path, content }];
  const reply = calls(write("a.txt", "first\n"), write("a.txt", "second\n"), write("b.txt", "third\n"));
  const place = await testService([reply, "Done."], { config });
  await place.alice.json("/v1/runs", { prompt: "Go" });
  const page = await open(place.url, TOKENS.bob);
  await button(page.getByRole("article").filter({ hasText: "+first" }), "Approve").click();
  await until(async () => (await place.bob.json("/v1/sessions?status=waiting")).sessions[0]?.pending.length === 2);
  await page.reload();
  await shows(page, "-first");
  expect(await page.locator("article .added").allTextContents()).toEqual(["+second", "+third"]);
});

test("a question that comes back is no longer said to be withdrawn", async () => {
  const place = await testService([run("touch first")], { config });
  const { session } = await place.alice.json("/v1/runs", { prompt: "Go" });
  const page = await open(place.url, TOKENS.bob);
  await shows(page, "touch first");
  // A restart does this to a question that was open in an MCP client.
  await page.route(/v1\/sessions\?/, (route) => route.fulfill({ json: { sessions: [] } }));
  await shows(page, "the question was withdrawn");
  await page.unrouteAll();
  await page.locator(`article a[href$="${session}"]`).waitFor();
  await page.locator(".questions .notice").waitFor({ state: "detached" });
});

test("a real server's form is filled in, and gets values of the right types", async () => {
  const server = join(ROOT, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  const servers = { demo: { command: process.execPath, args: [server], default: "allow" } };
  const place = await testService([calls(["demo__trigger-elicitation-request"]), "Thanks."], { config: { servers } });
  const page = await open(place.url, TOKENS.alice);
  await startRun(page, "Ask me");
  await page.getByLabel(/^String\s*Your full/).fill("Ada");
  await page.getByLabel(/^Integer/).fill("7");
  await page.getByLabel("Yes").check();
  await page.getByLabel("Piano").check();
  await shoot(page, "page-form");
  await button(page, "Send answer").click();
  await shows(page, "Thanks.");
  const [{ text }] = resultsIn(place.api.requests[1]);
  expect(JSON.parse(text.slice(text.indexOf("{"))).content).toMatchObject({
    name: "Ada",
    integer: 7,
    check: true,
    untitledMultipleSelectEnum: ["Guitar", "Piano"],
  });
});

test("refusing a server's form is not told as a refusal of the call that was approved", async () => {
  const server = join(ROOT, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  const servers = { demo: { command: process.execPath, args: [server], default: "ask" } };
  const place = await testService([calls(["demo__trigger-elicitation-request"]), "Thanks."], { config: { servers } });
  const page = await open(place.url, TOKENS.alice);
  await startRun(page, "Ask me");
  await button(page, "Approve").click();
  await button(page.getByRole("article").filter({ hasText: "Please provide" }), "Refuse").click();
  await shows(page, "Thanks.");
  // The form is not in the log, so a page that comes later knows only of the approval.
  await page.reload();
  await shows(page, "Thanks.");
  expect(await page.locator(".transcript").getByText("by alice").allTextContents()).toEqual([
    "demo__trigger-elicitation-request was approved by alice.",
    "The question of a server was refused by alice.",
  ]);
});
