import { build } from "esbuild";

const SOURCE = "host/drivers/serve/http/page/browser";

/** The files of the service's page. They run in a browser, so no start of the CLI loads them. */
export async function buildPage(): Promise<void> {
  await build({
    entryPoints: ["index.html", "icon.svg", "style.css", "main.tsx"].map((name) => `${SOURCE}/${name}`),
    outdir: "dist/page",
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    minify: true,
    format: "esm",
    splitting: true,
    tsconfig: `${SOURCE}/tsconfig.json`,
    target: "es2023",
    logLevel: "warning",
  });
  // An app's frame may load nothing, so its script is one file, which the frame holds inline.
  const relay = "host/drivers/serve/http/apps/browser/relay.ts";
  await build({ entryPoints: [relay], outdir: "dist/page", minify: true, format: "iife", target: "es2023" });
}
