/** MCP Apps in Chromium. With MAITRE_SCREENSHOTS set to a folder, it leaves pictures there. */
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { calls, latch } from "../../../../support/agent.ts";
import { launchChromium, overflow, shoot } from "../../../../support/browser.ts";
import { installed, LOOPBACK_ONLY } from "../../../../support/outside.ts";
import { until } from "../../../../support/project.ts";
import { button, PHONE, startRun } from "../page/support.ts";
import { TOKENS, testService } from "../support.ts";
import { appCallOf, appLogOf, counter, outcomesIn } from "./support.ts";

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

const show = calls(["c__show", { by: 2 }]);
const appIn = (page) => page.frameLocator(".app > iframe").frameLocator("iframe");
/** Runs a function in the app. */
const inApp = (page, work, value?) => appIn(page).locator("html").evaluate(work, value);

async function listen(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Starts a run from the page at `base`, and gives the outcomes in its app's log. */
async function runIn({ url, alice, service }, base = url, viewport = { width: 1280, height: 900 }) {
  const page = await browser.newPage({ viewport });
  page.setDefaultTimeout(60_000);
  onTestFinished(() => page.close());
  await page.goto(`${base}/#token=${TOKENS.alice}`);
  await startRun(page, "Show me.");
  const session = page.url().split("/").at(-1);
  return { page, outcomes: async () => outcomesIn(await appLogOf(service, session, await appCallOf(alice, session))) };
}

async function press(page, name) {
  await button(page, name).and(page.locator('[aria-disabled="false"]')).click();
}

test("a published app shows its result, makes a call that the user approves, and comes back after a reload", async () => {
  const entry = join(installed("@modelcontextprotocol/server-basic-vanillajs@2.0.3"), "dist", "index.js");
  const clock = { command: "unshare", args: [...LOOPBACK_ONLY, process.execPath, entry, "--stdio"] };
  const started = await testService([calls(["clock__get-time"]), "Here is the time."], {
    config: { servers: { clock } },
  });
  const { page, outcomes } = await runIn(started);
  await press(page, "Approve");
  const time = appIn(page).getByText(/^\d{4}-\d\d-\d\dT/);
  const first = await time.textContent();
  await appIn(page).getByRole("button", { name: "Get Server Time" }).click();
  await page.getByText("The app below made this call").waitFor();
  await shoot(page, "app-approval");
  await press(page, "Approve");
  await time.filter({ hasNotText: first }).waitFor();
  expect(await outcomes()).toEqual(["clock__get-time ok"]);
  await page.reload();
  expect(await time.textContent()).toBe(first);
});

test("on a phone, a tall app hides neither the reply after it nor its own question", async () => {
  const grown = latch();
  const started = await testService([show, { text: "Done.", hold: grown.opened, holdAt: "start" }], {
    config: { servers: { c: counter() } },
  });
  const { page, outcomes } = await runIn(started, started.url, PHONE.viewport);
  await appIn(page).getByText("2 in teal").waitFor();
  await inApp(page, () => {
    document.body.innerHTML = '<div style="height: 1400px"></div><button>Add</button>';
    document.querySelector("button").onclick = () => app.callServerTool({ name: "add" });
  });
  await until(async () => (await page.locator(".app > iframe").boundingBox()).height > 1400);
  grown.open();
  expect((await page.locator(".markdown", { hasText: "Done." }).boundingBox()).y).toBeLessThan(PHONE.viewport.height);
  await button(appIn(page), "Add").press("Enter");
  await button(page, "Approve").and(page.locator('[aria-disabled="false"]')).waitFor();
  expect((await page.getByRole("article").boundingBox()).y).toBeGreaterThan(0);
  expect(await overflow(page)).toBe(0);
  await press(page, "Approve");
  await until(async () => (await outcomes()).includes("c__add ok"));
});

test("an app is held to the rules and to its policy, and never meets the token", async () => {
  const reached = [];
  const mock = (name) =>
    listen(({ url }, response) => {
      reached.push(name + url);
      response.writeHead(200, { "access-control-allow-origin": "*" }).end("yes");
    });
  const [declared, undeclared] = [await mock("declared"), await mock("undeclared")];
  const started = await testService([show, "Done."], {
    config: { servers: { c: counter({ connectDomains: [declared] }) } },
  });
  const { page, outcomes } = await runIn(started);
  await appIn(page).getByText("2 in teal").waitFor();

  const denied = await inApp(page, () => app.callServerTool({ name: "wipe" }));
  expect(denied).toMatchObject({ isError: true, content: [{ text: expect.stringMatching(/^Denied/) }] });
  await page.getByRole("alert").getByText("A call of this app failed. Denied.").waitFor();
  await shoot(page, "app-denied");
  expect((await inApp(page, () => app.callServerTool({ name: "look" }))).structuredContent).toEqual({ count: 2 });
  expect(await outcomes()).toEqual(["c__wipe denied", "c__look ok"]);

  const tryFetch = (url) =>
    inApp(
      page,
      (_, to) =>
        fetch(to).then(
          (response) => response.text(),
          ({ name }) => name,
        ),
      url,
    );
  expect([await tryFetch(declared), await tryFetch(undeclared)]).toEqual(["yes", "TypeError"]);
  const seen = await inApp(page, () => {
    const attempt = (read) =>
      Promise.resolve()
        .then(read)
        .catch(({ name }) => name);
    const reads = [() => top.localStorage, () => parent.document, () => top.location.href];
    return Promise.all([origin, localStorage.length, ...reads.map(attempt)]);
  });
  expect(seen).toEqual(["null", 0, "SecurityError", "SecurityError", "SecurityError"]);
  expect(await inApp(page, () => JSON.stringify([heard, document.referrer, document.baseURI]))).not.toContain(
    TOKENS.alice,
  );

  const blocked = page.waitForEvent("console", (line) => line.text().includes("frame-src"));
  await inApp(page, (_, to) => location.assign(to), `${undeclared}/left`);
  await blocked;
  expect(reached).toEqual(["declared/"]);
});

test("behind a proxy an app follows the theme, sets its height, and does nothing in the user's name", async () => {
  let target;
  const proxy = await listen((incoming, response) => {
    const { method, headers, url } = incoming;
    const passed = request(target + url.replace(/^\/agent/, ""), { method, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    incoming.pipe(passed.on("error", () => response.destroy()));
  });
  const started = await testService([show, "Done."], { config: { servers: { c: counter() } } });
  target = started.url;
  const { page, outcomes } = await runIn(started, `${proxy}/agent`);
  await appIn(page).getByText("2 in teal").waitFor();

  await page.emulateMedia({ colorScheme: "dark" });
  await until(async () => (await inApp(page, () => app.getHostContext().theme)) === "dark");
  await inApp(page, () => document.body.setAttribute("style", "margin: 0; height: 411px; display: flow-root"));
  await until(async () => (await page.locator(".app > iframe").boundingBox()).height === 411);

  const link = (url) => inApp(page, (_, to) => app.openLink({ url: to }), url);
  expect([await link("javascript:alert(1)"), await link("https://docs.example/a")]).toEqual([{ isError: true }, {}]);
  await page.getByRole("link", { name: "https://docs.example/a" }).waitFor();
  await inApp(page, () => app.updateModelContext({ structuredContent: { count: 2 } }));
  await page.getByText("The app has a note for the model").waitFor();
  await inApp(page, () => app.sendMessage({ role: "user", content: [{ type: "text", text: "Add <b>one</b>." }] }));
  await shoot(page, "app-offers");
  await button(page, "Put it in my reply").click();
  expect(await page.locator("textarea").inputValue()).toBe("Add <b>one</b>.");
  expect([started.api.requests.length, page.context().pages().length]).toEqual([2, 1]);

  // One answer covers the calls that wait behind it, and closing the app takes a question back.
  const added = inApp(page, () =>
    Promise.all([1, 2, 3].map((by) => app.callServerTool({ name: "add", arguments: { by } }))),
  );
  await page.getByRole("checkbox").check();
  await press(page, "Approve");
  expect((await added).map(({ isError }) => isError)).toEqual([undefined, undefined, undefined]);
  await inApp(page, () => void app.callServerTool({ name: "post" }));
  await page.getByText("The app below made this call").waitFor();
  await button(page, "Close app").click();
  await until(async () => (await outcomes()).includes("c__post denied"));
});
