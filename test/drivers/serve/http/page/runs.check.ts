/** Starting and following runs in the page, in Chromium. */
import { expect, test } from "vitest";
import { agentProject, appTool, calls, latch } from "../../../../support/agent.ts";
import { until } from "../../../../support/project.ts";
import { TOKENS, testService } from "../support.ts";
import { button, shows, startRun, useBrowser } from "./support.ts";

const open = useBrowser();

const replies = (page) => page.locator(".markdown").allTextContents();
const hasStatus = (page, status) => page.locator("main header .badge", { hasText: status }).waitFor();

test("a reply is whole after a reload in its middle, and a retry takes back what had streamed", async () => {
  const [broken, rest] = [latch(), latch()];
  const place = await testService([
    { text: ["Lost ", "words."], hold: broken.opened, holdAt: "text", break: "error" },
    { text: ["First half, ", "second half."], hold: rest.opened, holdAt: "text" },
    "Again.",
  ]);
  const page = await open(place.url, TOKENS.alice);
  await startRun(page, "Talk");
  await shows(page, "Lost");
  broken.open();
  await shows(page, "Retry 1");
  await shows(page, "First half,");
  expect(await replies(page)).toEqual(["First half,"]);
  await page.getByLabel("Reply").fill("Once more");
  await page.reload();
  await shows(page, "First half,");
  rest.open();
  await hasStatus(page, "completed");
  await button(page, "Send").click();
  await shows(page, "Again.");
  expect(await replies(page)).toEqual(["First half, second half.", "Again."]);
  expect(await page.locator(".said .prose").allTextContents()).toEqual(["Talk", "Once more"]);
});

test("a run can be cancelled, and one that fails says why", async () => {
  const place = await testService([
    { break: "stall", text: "Hm" },
    { error: { status: 400, message: "No such thing" } },
  ]);
  const page = await open(place.url, TOKENS.alice);
  await startRun(page, "Think");
  await shows(page, "Hm");
  await button(page, "Cancel run").click();
  await shows(page, "The run was interrupted.");
  await hasStatus(page, "interrupted");
  // The button has gone, and has left the focus in the box.
  await page.keyboard.type("Go on");
  await button(page, "Send").click();
  await shows(page, /The run failed.*No such thing/s);
});

test("a draft outlasts an error and a reload, and neither a lost response nor a double click starts two runs", async () => {
  const place = await testService(["One.", "Two."]);
  const page = await open(place.url, TOKENS.alice);
  await page.route("**/v1/runs", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByLabel("Prompt").fill("Line one\nline two");
  await button(page, "Start run").click();
  await shows(page, "Your text is kept.");
  await page.reload();
  expect(await page.getByLabel("Prompt").inputValue()).toBe("Line one\nline two");
  await button(page, "Start run").click();
  await shows(page, "One.");

  await page.getByRole("link", { name: "New run" }).click();
  expect(await page.getByLabel("Prompt").inputValue()).toBe("");
  await page.locator("textarea:focus").fill("Next");
  await button(page, "Start run").dblclick();
  await shows(page, "Two.");
  expect((await place.alice.json("/v1/sessions")).sessions).toHaveLength(2);
});

test("the page says that the service is gone, goes on when it is back, and signs out when the token ends", async () => {
  const place = await testService([{ text: ["Cut ", "off."], break: { how: "stall", at: "text" } }, "Whole."]);
  const port = Number(new URL(place.url).port);
  const page = await open(place.url, TOKENS.alice);
  await startRun(page, "Talk");
  await shows(page, "Cut");
  await place.close();
  await shows(page, "The service cannot be reached.");
  const second = await place.start({ port });
  await hasStatus(page, "completed");
  await shows(page, "Whole.");
  await page.getByRole("alert").waitFor({ state: "detached" });
  const live = await page.locator(".transcript").textContent();
  await page.reload();
  await shows(page, "Whole.");
  expect(await page.locator(".transcript").textContent()).toBe(live);

  await second.close();
  await place.start({ port, users: { bob: TOKENS.bob } });
  await shows(page, "does not accept this token");
});

test("hostile text of a model, a tool and a user stays text, and loads nothing", async () => {
  const other = await testService([]);
  const markup = `<img src="${other.url}/a" onerror="window.ran=1"><script>window.ran=1</script>`;
  const text = [
    markup,
    `![chart](${other.url}/b) ![inline](data:image/png;base64,AAAA)`,
    "[a](javascript:window.ran=1) [b](JaVa&#x53;cript:window.ran=1) [c](data:text/html,x) <javascript:window.ran=1>",
    `[d](#token=x) [e](${other.url.replace("http:", "")}/e) [f](${other.url}/f "\\" onclick=\\"window.ran=1")`,
    `\`\`\`"><iframe>\n${markup}\n\`\`\``,
    `${">".repeat(5000)} deep`,
    "**The end** \u202e",
  ].join("\n\n");
  const tools = [appTool("look", () => markup)];
  const place = await testService([calls(["app__look", { [markup]: markup }]), text], { tools });
  const page = await open(place.url, TOKENS.alice);
  await startRun(page, markup);
  await page.locator("strong", { hasText: "The end" }).waitFor();
  await page.locator(".call summary").click();
  expect(await page.locator(".call pre").nth(1).textContent()).toContain(markup);
  expect(await page.locator(".markdown p").first().textContent()).toBe(markup);
  expect(await page.locator(".markdown p").last().textContent()).toBe("The end \\u202e");
  expect(await page.locator(".columns :is(img, script, iframe, [onclick], [onerror])").count()).toBe(0);
  const links = await page.$$eval(".markdown a", (all) => all.map(({ href }) => href));
  expect(links).toEqual(expect.arrayContaining([`${other.url}/b`, `${other.url}/f`]));
  expect(links.filter((href) => !href.startsWith(other.url) || href.endsWith("/e"))).toEqual([]);
  expect(await page.evaluate(() => window.ran)).toBeUndefined();
});

test("older sessions are a click away", async () => {
  const place = await testService(() => "Done.");
  for (let number = 1; number <= 27; number++) await place.bob.json("/v1/runs", { prompt: `Task ${number}` });
  const page = await open(place.url, TOKENS.alice);
  await button(page, "Show older sessions").waitFor();
  expect(await page.locator(".sessions li").count()).toBe(25);
  await button(page, "Show older sessions").click();
  await page.locator(".sessions li").nth(26).waitFor();
  expect(await page.locator(".sessions li").last().textContent()).toMatch(/^Task 1completedbob\$0\.\d+/);
});

test("the printed link signs in, and a session's report opens whole, but not without the token", async () => {
  const place = await agentProject(["Forty-two."]);
  const { output } = place.start(["serve", "http", "--port", "0"]);
  const [, url, token] = await until(() => /(http:\S+)\/#token=(\S+)\n/.exec(output.stdout));
  const page = await open(url, token);
  await startRun(page, "What is the answer?");
  await hasStatus(page, "completed");
  const opened = page.context().waitForEvent("page");
  await page.getByRole("link", { name: "Report" }).click();
  const report = await opened;
  // The filter is shown by the report's own script and style.
  await report.getByRole("searchbox").waitFor();
  expect(await report.title()).toBe("What is the answer? · maitre");
  await report.locator('a[href^="#"]').first().dispatchEvent("click");
  await report.reload();
  await report.getByRole("searchbox").waitFor();
  expect(await report.locator("#turns").textContent()).toContain("Forty-two.");
  expect((await fetch(`${url}/v1/sessions/${page.url().split("/").at(-1)}/report`)).status).toBe(401);

  await button(page, "Sign out").click();
  await report.reload();
  await report.getByLabel("Token").waitFor();
});
