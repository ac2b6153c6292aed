import { DOMAIN_LISTS, parseDomain } from "./domains.ts";
import script from "./frame.browser.js" with { type: "text" };

const HTML = `<!doctype html><meta name="color-scheme" content="light dark">
<style>html,body,iframe{display:block;width:100%;height:100%;margin:0;border:0}</style>
<body><script type="module">${script}</script>`;

/**
 * The document around an app, under the policy for the domains in the query. It holds no data. Without
 * `allow-same-origin` the browser gives it an origin that nothing else has, whichever host serves it.
 */
export function serveFrame(query: URLSearchParams): Response {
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
  return new Response(HTML, {
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": policy.map((directive) => directive.trim()).join("; "),
      "referrer-policy": "no-referrer",
      "x-content-type-options": "nosniff",
      "x-dns-prefetch-control": "off",
    },
  });
}
