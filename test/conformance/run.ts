/** Runs the official MCP client conformance suite against `client.ts`, and exits 0 only if every required scenario passes. */
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";

const SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12";
const NODE = `node-${process.platform === "darwin" && process.arch === "arm64" ? "bin-darwin" : process.platform}-${process.arch}@22.24.0`;
const REVISIONS = ["2026-07-28", "2025-11-25"];

/** Installs a package once, outside the project, and gives its folder. */
function install(spec: string): string {
  const prefix = join(
    process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
    "maitre/conformance",
    spec.replace(/\W+/g, "-"),
  );
  const finished = join(prefix, "installed");
  if (!existsSync(finished)) {
    mkdirSync(prefix, { recursive: true });
    const quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    execFileSync("npm", ["install", "--prefix", prefix, ...quietly, spec], { stdio: "inherit" });
    writeFileSync(finished, "");
  }
  return join(prefix, "node_modules", spec.slice(0, spec.lastIndexOf("@")));
}

/** The words that put a command where only loopback exists, on a machine that allows it. */
function loopbackOnly(): string[] {
  const words = [
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"',
    "sh",
  ];
  return spawnSync("unshare", [...words, "true"]).status === 0 ? ["unshare", ...words] : [];
}

/** The suite starts dozens of clients at once, and a bundle starts far sooner than the sources do. */
function bundleClient(outfile: string): string {
  const js = 'import{createRequire as load}from"node:module";const require=load(import.meta.url);';
  const entryPoints = [join(import.meta.dirname, "client.ts")];
  buildSync({
    entryPoints,
    outfile,
    bundle: true,
    platform: "node",
    format: "esm",
    mainFields: ["module", "main"],
    banner: { js },
    external: ["@vscode/ripgrep"],
  });
  return outfile;
}

const suiteNode = parseInt(process.versions.node, 10) >= 22 ? process.execPath : join(install(NODE), "bin/node");
const suite = [...loopbackOnly(), suiteNode, join(install(SUITE), "dist/index.js"), "client", "--timeout", "180000"];
const scratch = mkdtempSync(join(tmpdir(), "maitre-conformance-"));
const client = `${process.execPath} ${bundleClient(join(scratch, "client.mjs"))}`;

// Arguments go to the suite, to look at one scenario: npm run conformance -- --scenario auth/scope-step-up
const given = process.argv.slice(2);
const runs = given.length > 0 ? [given] : REVISIONS.map((revision) => ["--requirements", revision]);
const failed = runs.filter((selection) => {
  const [program, ...args] = [...suite, "--command", client, ...selection];
  const env = { PATH: process.env.PATH, HOME: scratch, TMPDIR: scratch };
  return spawnSync(program, args, { cwd: scratch, env, stdio: "inherit" }).status !== 0;
});
rmSync(scratch, { recursive: true, force: true });
for (const selection of failed) console.error(`Failed: ${selection.join(" ")}`);
if (failed.length === 0 && given.length === 0) console.log(`Every required scenario passed: ${REVISIONS.join(", ")}.`);
process.exitCode = failed.length > 0 ? 1 : 0;
