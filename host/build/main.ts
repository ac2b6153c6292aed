import { chmod, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { type BuildOptions, build, type Plugin, transform } from "esbuild";
import { buildDeclarations } from "./declarations.ts";
import { buildPage } from "./page.ts";
import { warmUp } from "./warm-up.ts";

/** Gives the Anthropic SDK our own `Headers`, so that a request does not load Node's fetch. */
const lightHeaders: Plugin = {
  name: "light-headers",
  setup(bundler) {
    const preface = `import { HeaderMap as Headers } from ${JSON.stringify(resolve("host/adapters/system/http/headers.ts"))};`;
    bundler.onLoad({ filter: /@anthropic-ai[\\/]sdk[\\/].*\.mjs$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      return /(new|instanceof) Headers\b/.test(source) ? { contents: preface + source } : undefined;
    });
  },
};

/** Leaves out two tables that every start would load, and that maitre never reads. */
const withoutTables: Plugin = {
  name: "without-tables",
  setup(bundler) {
    // The Anthropic SDK's class for each error code brings in all of its API. maitre reads the code from the body.
    bundler.onLoad({ filter: /@anthropic-ai[\\/]sdk[\\/]core[\\/]error-classes\.mjs$/ }, () => ({
      contents: "export const ERROR_CODE_CLASSES = new Map();",
    }));
    // Reading a byte order mark needs none of the single-byte character sets.
    bundler.onResolve({ filter: /^@exodus\/bytes\/encoding-lite\.js$/ }, ({ importer }) =>
      importer === resolve("host/base/decode.ts")
        ? { path: resolve("node_modules/@exodus/bytes/fallback/encoding.api.js") }
        : undefined,
    );
  },
};

const CLOUD_SDKS = ["bedrock", "vertex", "foundry"].map((cloud) => `@anthropic-ai/${cloud}-sdk`);

const common = {
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  // These carry a binary, or are optional, so they are loaded from node_modules.
  external: ["@vscode/ripgrep", "quickjs-wasi", "@silvia-odwyer/photon-node", "pg", "@temporalio/*", ...CLOUD_SDKS],
  alias: {
    "@modelcontextprotocol/client/_shims": "./host/build/sdk-shims.ts",
    "@modelcontextprotocol/server/_shims": "./host/build/sdk-shims.ts",
  },
  plugins: [lightHeaders, withoutTables],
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

/** esbuild would give each of a hundred chunks its own copy of the helpers that convert exports. */
function withPlainExports(chunk: string): string {
  return chunk.replace(/export\{([\w$, ]*)\};(?=\n(?:\/\*|$))/, (_, list: string) => {
    const names = list.split(",").map((item) => item.split(" as "));
    const getters = names.map(([local, exported = local]) => `get ${exported}(){return ${local}}`);
    return `module.exports={__esModule:true,${getters}};`;
  });
}

/**
 * V8's code cache takes scripts and esbuild splits only modules, so the CLI is split first and converted after.
 * Each chunk becomes a function, which the launcher calls.
 */
async function buildCli(): Promise<void> {
  const { outputFiles } = await build({
    ...common,
    entryPoints: { main: "host/drivers/cli/main.ts" },
    outdir: "dist/cli",
    format: "esm",
    splitting: true,
    write: false,
  });
  await mkdir("dist/cli", { recursive: true });
  const converted = outputFiles.map(async (file) => {
    const { code } = await transform(withPlainExports(file.text), {
      format: "cjs",
      minify: true,
      target: common.target,
      supported: { "dynamic-import": false },
      banner: '(function(module,require,__url){"use strict";',
      footer: "})",
      define: { "import.meta.url": "__url" },
    });
    await writeFile(file.path, code);
  });
  await Promise.all(converted);
}

async function buildLauncher(): Promise<void> {
  await build({ ...common, entryPoints: ["host/build/launcher/main.ts"], outfile: "dist/maitre.cjs" });
  await chmod("dist/maitre.cjs", 0o755);
}

await rm("dist", { recursive: true, force: true });
await Promise.all([
  buildCli(),
  buildLauncher(),
  buildDeclarations(),
  buildPage(),
  buildModules({ index: "host/index.ts" }, "dist/lib"),
  buildModules(await findEntries(), "dist/entries"),
  // These run inside a sandbox, in whatever Node is there, so each is one CommonJS file.
  build({
    ...common,
    entryPoints: Object.fromEntries(
      ["relay", "preload"].map((name) => [name, `host/adapters/mcp/sandbox/network/${name}.inside.ts`]),
    ),
    outdir: "dist/sandbox",
    outExtension: { ".js": ".cjs" },
  }),
  // Temporal runs this in a sandbox with none of Node's modules, so it cannot be an entry like the others.
  build({
    ...common,
    entryPoints: ["host/drivers/batch/temporal/workflow.ts"],
    outfile: "dist/workflow.js",
    format: "esm",
  }),
]);
await warmUp().catch((error: unknown) => console.warn(`The first run will make its own code cache. ${error}`));
