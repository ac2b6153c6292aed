import { chmod, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { type BuildOptions, build, transform } from "esbuild";
import { buildDeclarations } from "./declarations.ts";

const common = {
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  // These carry a binary, or are optional, so they are loaded from node_modules.
  external: ["@vscode/ripgrep", "quickjs-wasi", "pg", "@temporalio/*"],
  alias: {
    "@modelcontextprotocol/client/_shims": "./host/build/sdk-shims.ts",
    "@modelcontextprotocol/server/_shims": "./host/build/sdk-shims.ts",
  },
  logLevel: "warning",
} satisfies BuildOptions;

/** Lets the CommonJS packages inside an ES module require Node's own. */
const REQUIRE =
  'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);';

/** Files named `*.entry.ts` are started by path, as a worker is. Each lands in `dist/entries`. */
async function findEntries(): Promise<Record<string, string>> {
  const files = await readdir("host", { recursive: true });
  const entries = files.filter((file) => file.endsWith(".entry.ts"));
  return Object.fromEntries(entries.map((file) => [file.replace(/^.*[\\/]|\.entry\.ts$/g, ""), `host/${file}`]));
}

async function buildModules(entryPoints: Record<string, string>, outdir: string): Promise<void> {
  await build({ ...common, entryPoints, outdir, format: "esm", splitting: true, banner: { js: REQUIRE } });
}

/** V8's code cache takes scripts and esbuild splits only modules, so the CLI is split first and converted after. */
async function buildCli(): Promise<void> {
  const { outputFiles } = await build({
    ...common,
    entryPoints: { main: "host/cli/main.ts" },
    outdir: "dist/cli",
    outExtension: { ".js": ".cjs" },
    format: "esm",
    splitting: true,
    write: false,
  });
  await mkdir("dist/cli", { recursive: true });
  for (const file of outputFiles) {
    const { code } = await transform(file.text, {
      format: "cjs",
      minify: true,
      target: common.target,
      supported: { "dynamic-import": false },
      banner: 'var __fileUrl=require("node:url").pathToFileURL(__filename).href;',
      define: { "import.meta.url": "__fileUrl" },
    });
    await writeFile(file.path, code);
  }
}

async function buildLauncher(): Promise<void> {
  await build({ ...common, entryPoints: ["host/cli/launcher.cts"], outfile: "dist/maitre.cjs", external: ["./cli/*"] });
  await chmod("dist/maitre.cjs", 0o755);
}

await rm("dist", { recursive: true, force: true });
await Promise.all([
  buildCli(),
  buildLauncher(),
  buildDeclarations(),
  buildModules({ index: "host/index.ts" }, "dist/lib"),
  buildModules(await findEntries(), "dist/entries"),
  // Temporal runs this in a sandbox with none of Node's modules, so it cannot be an entry like the others.
  build({ ...common, entryPoints: ["host/batch/temporal/workflow.ts"], outfile: "dist/workflow.js", format: "esm" }),
]);
