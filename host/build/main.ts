import { readdir, readFile, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { buildCli } from "./cli.ts";
import { buildDeclarations } from "./declarations.ts";
import { lazySdk } from "./lazy-sdk.ts";
import { buildPage } from "./page.ts";
import { warmUp } from "./warm-up.ts";

/** Gives the Anthropic SDK our own `Headers`, so that a request loads neither Node's fetch nor its web streams. */
const lightHeaders: Plugin = {
  name: "light-headers",
  setup(bundler) {
    const preface = `import { HeaderMap as Headers } from ${JSON.stringify(resolve("host/adapters/system/http/headers.ts"))};`;
    bundler.onLoad({ filter: /@anthropic-ai[\\/]sdk[\\/].*\.mjs$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      if (!/(new|instanceof) Headers\b/.test(source)) return undefined;
      const contents = source.replace(
        /globalThis\.ReadableStream &&\s+([\w.]+) instanceof/g,
        'typeof $1 === "object" && $&',
      );
      return { contents: preface + contents };
    });
  },
};

/** Leaves out tables that every start would load, and that maitre never reads. */
const withoutTables: Plugin = {
  name: "without-tables",
  setup(bundler) {
    // The Anthropic SDK's class for each error code brings in all of its API. maitre reads the code from the body.
    bundler.onLoad({ filter: /@anthropic-ai[\\/]sdk[\\/]core[\\/]error-classes\.mjs$/ }, () => ({
      contents: "export const ERROR_CODE_CLASSES = new Map();",
    }));
    bundler.onLoad({ filter: /package\.json$/ }, async ({ path }) => {
      if (path !== resolve("package.json")) return undefined;
      const { version } = JSON.parse(await readFile(path, "utf8"));
      return { contents: JSON.stringify({ version }), loader: "json" };
    });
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
    // The same code as ES modules, of which the bundle keeps only what is used.
    yaml: "./node_modules/yaml/browser/index.js",
    "@modelcontextprotocol/client/_shims": "./host/build/sdk-shims.ts",
    "@modelcontextprotocol/server/_shims": "./host/build/sdk-shims.ts",
  },
  plugins: [lightHeaders, withoutTables, lazySdk],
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

await rm("dist", { recursive: true, force: true });
await Promise.all([
  buildCli(common),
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
