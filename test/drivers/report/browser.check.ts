/** The report in Chromium. With MAITRE_SCREENSHOTS set to a folder, it leaves pictures there. */
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { agentProject, appTool, calls, testHost } from "../../support/agent.ts";
import { launchChromium, overflow, shoot } from "../../support/browser.ts";
import { eventfulSession, HOSTILE } from "./sessions.ts";

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** Opens a session's report. The test fails if the page asks for anything, or logs an error. */
async function open(place, session, options = {}) {
  const written = await place.run(["report", session]);
  expect(written.code, written.stderr).toBe(0);
  const url = pathToFileURL(written.stdout.trim()).href;
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  page.setDefaultTimeout(120_000);
  const [requests, errors] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  onTestFinished(async () => {
    await page.close();
    expect({ requests, errors }).toEqual({ requests: [url], errors: [] });
  });
  await page.goto(url);
  return page;
}

const openAll = (page) => page.$$eval("details", (all) => all.map((one) => one.setAttribute("open", "")));
const focused = (page) => page.evaluate(() => document.activeElement.parentElement.id);

test("parallel subagents overlap on the timeline, and bars, keys and filters lead to the calls", async () => {
  const place = await eventfulSession({ pace: 300 });
  const page = await open(place, place.session);
  await shoot(page, "light", true);

  const [one, two] = await Promise.all([0, 1].map((at) => page.locator(".lanes rect.agent").nth(at).boundingBox()));
  expect(two.y).toBeGreaterThan(one.y);
  expect(two.x).toBeLessThan(one.x + one.width);
  expect(await page.locator(".label").allTextContents()).toEqual(
    expect.arrayContaining(["Model", "Tools", "↳ explorer"]),
  );

  // The system prompt and the permissions come first.
  for (let step = 0; step < 3; step++) await page.keyboard.press("j");
  expect(await focused(page)).toBe("turn-1");
  await page.keyboard.press("Enter");
  await page.keyboard.press("j");
  expect(await focused(page)).toBe("turn-2");

  await page.keyboard.press("/");
  await page.keyboard.type("GIT PUSH origin");
  await page.getByText("1 of 7").waitFor();
  const bar = page.locator('[data-tip^="explorer · Turn 3"] rect');
  await bar.hover();
  expect(await page.locator(".readout").first().textContent()).toContain("explorer · Turn 3");
  await bar.click();
  await page.locator(".turn .turn:target").getByText("One test fails.").last().waitFor();
  await shoot(page, "subagent");

  await page.getByLabel("Problems").check();
  await page.getByText("3 of 7").waitFor();

  await page.emulateMedia({ colorScheme: "dark" });
  await openAll(page);
  await page.locator("#turn-3").evaluate((turn) => turn.scrollIntoView());
  await shoot(page, "dark");
  await page.getByLabel("Problems").uncheck();
  await page.setViewportSize({ width: 380, height: 800 });
  expect(await overflow(page)).toBe(0);
  await page.$$eval(".call, .fold", (all) => all.map((one) => one.removeAttribute("open")));
  await shoot(page, "narrow", true);
});

test("markup in a prompt, a reply, a tool's name, an argument or a result stays text", async () => {
  const place = await eventfulSession({ prompt: HOSTILE });
  const page = await open(place, place.session);
  await openAll(page);
  expect(await page.locator("img, link, iframe, [onerror], meta[http-equiv=refresh]").count()).toBe(0);
  expect(await page.locator("script").count()).toBe(1);
  expect(await page.title()).toContain("</title>");
  for (const place of [".prompt .text", "#turn-6 .prose", "#turn-4 dt", "#turn-4 dd", "#turn-1 .code"]) {
    const texts = await page.locator(place).allInnerTexts();
    expect(texts.join(), place).toContain('<script>document.title="pwned"</script>');
    expect(texts.join(), place).toContain("\\u202e\\x1b[31m");
  }
  expect(await overflow(page)).toBe(0);
});

test("it can be read without its script", async () => {
  const place = await eventfulSession();
  const page = await open(place, place.session, { javaScriptEnabled: false });
  await page.locator("#turn-1 .call > summary").first().click();
  await page.getByText("Whole result").first().click();
  expect(await page.locator("#turn-1 .fold .code").first().innerText()).toContain("line 450 of the build log");
  expect(await page.locator("#filter").isVisible()).toBe(false);
});

test("1,000 turns and a result of 20 MB can be opened, zoomed and searched", async () => {
  const huge = `${"0123456789 abcdefghijklmnopqrstuvwxyz 日本語\n".repeat(420_000)}THE END`;
  const look = appTool("look", ({ at }) => (at === 500 ? huge : `result ${at}. ${"Some words. ".repeat(at % 150)}`));
  const script = Array.from({ length: 999 }, (_, at) => calls(["app__look", { at }], ["app__look", { at: 2000 + at }]));
  const replies = (request) => (request.tools?.length ? (script.shift() ?? "Done.") : "A summary.");
  const config = { limits: { turns: 2000, cost: 1000 }, context: { compactAt: 30_000 } };
  const place = await testHost(replies, { tools: [look], config, retain: false });
  const { session, turns } = await place.host.run("Look at everything.");
  expect(turns).toBe(1000);

  const page = await open(place, session);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable");
  const cpuMs = {};
  let before = 0;
  /** The processor time of the page's process since the step before, which other load on the machine barely changes. */
  async function lap(step) {
    await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
    const { metrics } = await devtools.send("Performance.getMetrics");
    const now = metrics.find(({ name }) => name === "ProcessTime").value * 1000;
    [cpuMs[step], before] = [Math.round(now - before), now];
  }
  // Playwright's own selectors and checks walk the whole page, and would take longer than what is measured.
  const click = (selector) =>
    page.evaluate(
      (it) => document.querySelector(it).dispatchEvent(new MouseEvent("click", { bubbles: true })),
      selector,
    );
  const read = (selector, name) => page.evaluate(([it, key]) => document.querySelector(it)[key], [selector, name]);

  await lap("load");
  for (let step = 0; step < 6; step++) await click('[data-unit="turn"] [data-zoom="2"]');
  await lap("zoom");
  expect(await read('[data-unit="turn"] .axis', "textContent")).toContain("500501502");
  await click('.bars [href="#turn-501"]');
  await page.waitForFunction(() => document.getElementById("turn-501").open);
  await lap("go to a turn");
  await click("#turn-501 .call > summary");
  await click("#turn-501 .fold > summary");
  await lap("open 20 MB");
  expect(await read("#turn-501 .fold .code", "clientHeight")).toBeGreaterThan(100);
  await page.keyboard.press("j");
  await lap("key");
  await page.keyboard.press("/");
  await page.keyboard.insertText("the end");
  await page.waitForFunction(() => document.getElementById("shown").textContent === "1 of 1000");
  await lap("filter");
  console.log("Processor time in ms:", cpuMs);

  expect(await page.evaluate(() => document.querySelector("#turn-501 .fold .code").textContent.length)).toBe(
    huge.length,
  );
  await shoot(page, "long");
});

const seen = (page) => page.evaluate(() => [...CSS.highlights.get("found")].map(String));
const shown = (page) => page.locator("#turns > .story > .turn:visible").count();

test("a compaction that makes no request has a dot on both charts, which leads to it", async () => {
  const look = appTool("look", ({ at }) => `${at} ${"Some words. ".repeat(900)}`);
  const script = [...Array.from({ length: 9 }, (_, at) => calls(["app__look", { at }])), "Done."];
  const replies = (request) => (request.tools?.length ? (script.shift() ?? "Done.") : "A summary.");
  const place = await testHost(replies, { tools: [look], config: { context: { compactAt: 20_000 } } });
  const { session } = await place.host.run("Look.");
  const page = await open(place, session);
  for (const unit of ["ms", "turn"]) {
    const dot = page.locator(`[data-unit="${unit}"] circle.compaction`).first();
    expect((await dot.boundingBox()).width).toBeGreaterThan(10);
    await page.evaluate(() => location.assign("#turn-1"));
    await dot.click();
    expect(await page.locator(".event:target").textContent()).toContain("by clearing old results");
  }
});

test("a call that is denied inside a script or a subagent marks its parent, and Problems opens it", async () => {
  const write = ["files__write_file", { path: "a", content: "b" }];
  const code = 'await tools.files__write_file({ path: "a", content: "b" }).catch(() => {}); return "fine"';
  const script = [
    calls(["run_code", { code }]),
    calls(["task", { agent: "aide", prompt: "Write" }]),
    calls(write),
    "No.",
    "Done.",
  ];
  const config = {
    codeMode: true,
    servers: { files: { builtin: "filesystem", deny: [{ write_file: { path: "a" } }] } },
    agents: { aide: { description: "Helps." } },
  };
  const place = await agentProject(script, { "agent.yaml": config });
  const page = await open(place, (await place.run(["run", "--json", "Go."])).json().session);
  for (const turn of ["#turn-1", "#turn-2"]) {
    expect(await page.locator(`${turn} > summary > .badge`).allTextContents()).toEqual(["1 denied"]);
    const badges = page.locator(`${turn} > .body > .call > summary > .badge`);
    expect(await badges.allTextContents()).toEqual(["ok", "1 denied inside"]);
    expect(await badges.first().getAttribute("class")).toBe("badge warn");
  }
  const denied = page.locator(".call .call > summary > .denied:visible");
  expect(await denied.count()).toBe(0);
  await page.getByLabel("Problems").check();
  expect(await denied.count()).toBe(2);
});

test("the filter shows where content matches and agrees with its box, keys follow a jump, and names fit a phone", async () => {
  const place = await eventfulSession();
  const page = await open(place, place.session);
  async function search(words) {
    await page.locator("#filter").fill(words);
    await page.keyboard.press("Enter");
  }
  await search("LINE 450 of");
  expect(await seen(page)).toContain("line 450 of");
  const inSight = await page.evaluate(() => {
    const [range] = CSS.highlights.get("found");
    const { x, y } = range.getBoundingClientRect();
    return document.elementFromPoint(x + 2, y + 2) === range.endContainer.parentElement;
  });
  expect(inSight).toBe(true);
  await shoot(page, "found");
  for (const label of ["as the model saw it", "Verdict", "Request failed"]) {
    await search(label);
    expect(await shown(page), label).toBe(0);
  }
  await search((await page.locator(".event.bad .said").first().textContent()).slice(0, 20));
  expect(await page.locator("#turns .event.bad:visible").first().textContent()).toContain("Request failed");

  await page.keyboard.press("/");
  await page.keyboard.press("Escape");
  expect([await page.locator("#filter").inputValue(), await shown(page), await seen(page)]).toEqual(["", 7, []]);

  await page.locator('.bars [href="#turn-3"]').first().click();
  await page.locator("#turn-3:target").waitFor();
  await page.keyboard.press("j");
  expect(await focused(page)).toBe("turn-4");

  await page.setViewportSize({ width: 360, height: 800 });
  const cells = await page.$$eval("td:has(> b)", (all) => all.map((one) => [one.clientWidth, one.scrollWidth]));
  expect(cells.length).toBeGreaterThan(3);
  for (const [width, needed] of cells) expect([width > 250, needed]).toEqual([true, width]);
  expect(await overflow(page)).toBe(0);
  await page
    .locator(".figure-set")
    .last()
    .evaluate((chart) => chart.scrollIntoView());
  await shoot(page, "phone", true);

  // Another page, as these loads would count as requests of the first.
  const other = await browser.newPage();
  onTestFinished(() => other.close());
  await other.goto(page.url());
  await other.keyboard.press("j");
  expect(await focused(other)).toBe("turn-4");
  await other.locator("#filter").fill("git push origin");
  await other.getByLabel("Problems").check();
  await other.goto("about:blank");
  await other.goBack();
  const isFiltered = (await other.locator("#filter").inputValue()) !== "";
  expect([await other.getByLabel("Problems").isChecked(), await shown(other)]).toEqual([
    isFiltered,
    isFiltered ? 1 : 7,
  ]);
});
