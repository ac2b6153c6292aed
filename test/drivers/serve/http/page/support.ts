import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../../../../support/browser.ts";

/**
 * Gives `open(url, token, options)`, which opens the page in a browser of its own, by the printed link.
 * The test fails if the page asks another origin for anything, breaks its content policy, or throws.
 */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  return async function open(url, token?, options = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    context.setDefaultTimeout(60_000);
    const faults = [];
    context.on("request", (request) => request.url().startsWith(`${url}/`) || faults.push(request.url()));
    context.on("weberror", (error) => faults.push(error.error().stack));
    // The browser itself logs each request that fails.
    context.on("console", (line) => line.text().startsWith("Failed to load resource") || faults.push(line.text()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(token ? `${url}/#token=${token}` : url);
    return page;
  };
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** Waits until the page shows a text. What only a screen reader is told does not count. */
export const shows = (page, text) => page.locator("main, .top").getByText(text).first().waitFor();

export async function startRun(page, prompt) {
  await page.getByLabel("Prompt").fill(prompt);
  await button(page, "Start run").click();
  await page.waitForURL(/#\/sessions\//);
}

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };
