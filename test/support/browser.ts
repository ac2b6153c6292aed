import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launchChromium() {
  const places = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = places.find((place) => existsSync(place));
  if (!executablePath) throw new Error("chromium is not on the PATH. Install it: apt-get install chromium");
  // No name resolves, so that the browser's own services stay on this machine too.
  return chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
}

/** Leaves a picture in the folder MAITRE_SCREENSHOTS, if that is set. */
export async function shoot(page, name, fullPage = false) {
  const folder = process.env.MAITRE_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage });
}

/** How far the page scrolls sideways. */
export const overflow = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
