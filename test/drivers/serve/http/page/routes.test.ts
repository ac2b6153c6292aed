import { expect, test } from "vitest";
import { testService } from "../support.ts";

test("the page and its files need no token, and its policy lets nothing load from elsewhere", async () => {
  const { url } = await testService([]);
  const page = await fetch(url);
  const policy = page.headers.get("content-security-policy");
  expect(policy).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
  expect(new Set(policy.split("; ").flatMap((part) => part.split(" ").slice(1)))).toEqual(
    new Set(["'none'", "'self'"]),
  );

  const paths = [...(await page.text()).matchAll(/(?:href|src)="(.*?)"/g)].map(([, path]) => path);
  const files = await Promise.all(paths.map((path) => fetch(`${url}/${path}`)));
  const types = files.map(({ headers }) => headers.get("content-type").split(";")[0]);
  expect(types).toEqual(["image/svg+xml", "text/css", "text/javascript"]);
  const again = await fetch(files[2].url, { headers: { "if-none-match": files[2].headers.get("etag") } });
  expect(again.status).toBe(304);
});

test.each(["..%2Fmaitre.cjs", "index.html", "none.js"])("assets/%s is not served", async (name) => {
  const { url } = await testService([]);
  expect((await fetch(`${url}/assets/${name}`)).status).toBe(404);
});
