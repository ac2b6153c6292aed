import { readdir, readFile } from "node:fs/promises";
import type { Context } from "hono";
import { etag } from "hono/etag";
import { getMimeType } from "hono/utils/mime";
import { packagePath } from "../../../../base/package.ts";
import type { App } from "../service.ts";

/** The page's own files, which hold no data. */
export function mountPage(app: App): void {
  app.get("/", async (c) => {
    // The page gives way to a report, which then runs under the page's policy as well as its own.
    const report = c.req.query("report") ? (await import("../../../report/page/index.ts")).inlineHashes() : undefined;
    c.header("Content-Security-Policy", contentPolicy(report));
    c.header("Referrer-Policy", "no-referrer");
    c.header("Cross-Origin-Opener-Policy", "same-origin");
    return sendFile(c, "index.html");
  });
  app.get("/assets/:name", etag(), async (c) => {
    const name = c.req.param("name");
    const names = await readdir(packagePath("dist", "page"));
    return names.includes(name) && name !== "index.html" ? sendFile(c, name) : c.notFound();
  });
}

/** Nothing loads from elsewhere, and no other site may frame the page, where it could steer a click to Approve. */
function contentPolicy(inline = { script: "", style: "" }): string {
  const directives = [
    "default-src 'none'",
    `script-src 'self' ${inline.script}`,
    `style-src 'self' ${inline.style}`,
    "img-src 'self'",
    "connect-src 'self'",
    "frame-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  return directives.map((directive) => directive.trimEnd()).join("; ");
}

async function sendFile(c: Context, name: string): Promise<Response> {
  return c.body(await readFile(packagePath("dist", "page", name), "utf8"), 200, {
    "Content-Type": getMimeType(name) ?? "text/plain",
    "Cache-Control": "no-cache",
    "X-Content-Type-Options": "nosniff",
  });
}
