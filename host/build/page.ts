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
    target: "es2023",
    logLevel: "warning",
  });
}
