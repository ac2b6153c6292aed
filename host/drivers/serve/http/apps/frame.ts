import { readFile } from "node:fs/promises";
import { packagePath } from "../../../../base/package.ts";
import { DOMAIN_LISTS, parseDomain } from "./domains.ts";

const HEAD = `<!doctype html><meta name="color-scheme" content="light dark">
<style>html,body,iframe{display:block;width:100%;height:100%;margin:0;border:0}</style>`;

/** The document around an app, under the policy for the domains in the query. It holds no data. */
export async function serveFrame(query: URLSearchParams): Promise<Response> {
  const relay = await readFile(packagePath("dist", "page", "relay.js"), "utf8");
  return new Response(`${HEAD}<body><script>${relay}</script>`, {
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": framePolicy(query).join("; "),
      "referrer-policy": "no-referrer",
      "x-content-type-options": "nosniff",
      "x-dns-prefetch-control": "off",
    },
  });
}

/** Without `allow-same-origin`, the browser gives the frame an origin that nothing else has, whichever host serves it. */
export function framePolicy(query: URLSearchParams): string[] {
  const [connect, resources, frames, bases] = DOMAIN_LISTS.map((list) =>
    query
      .getAll(list)
      .flatMap((entry) => parseDomain(entry)?.source ?? [])
      .join(" "),
  );
  const policy = [
    "sandbox allow-scripts allow-forms",
    "default-src 'none'",
    `script-src 'unsafe-inline' 'unsafe-eval' data: blob: ${resources}`,
    `style-src 'unsafe-inline' data: blob: ${resources}`,
    ...["img-src", "font-src", "media-src"].map((directive) => `${directive} data: blob: ${resources}`),
    `connect-src ${connect || "'none'"}`,
    `frame-src ${frames || "'none'"}`,
    `base-uri ${bases || "'none'"}`,
    "form-action 'none'",
    "frame-ancestors 'self'",
  ];
  return policy.map((directive) => directive.trim());
}
