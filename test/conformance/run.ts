/**
 * Runs the official MCP conformance suite: its client scenarios against `client.ts`, and its server scenarios against the
 * built service. It exits 0 only if every required scenario passes, but for the server's listed failures.
 */

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { installed, LOOPBACK_ONLY } from "../support/outside.ts";

const SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12";
const NODE = `node-${process.platform === "darwin" && process.arch === "arm64" ? "bin-darwin" : process.platform}-${process.arch}@22.24.0`;
const REVISIONS = ["2026-07-28", "2025-11-25"];
/** The suite does not score these, so each has to be run by itself to count. */
const EXTENSIONS = [
  "client-credentials-basic",
  "client-credentials-jwt",
  "enterprise-managed-authorization",
  "wif-jwt-bearer",
  "dpop",
  "dpop-nonce",
].map((name) => `auth/${name}`);

/** The words that put a command where only loopback exists, on a machine that allows it. */
function loopbackOnly(): string[] {
  return spawnSync("unshare", [...LOOPBACK_ONLY, "true"]).status === 0 ? ["unshare", ...LOOPBACK_ONLY] : [];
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

const suiteNode = parseInt(process.versions.node, 10) >= 22 ? process.execPath : join(installed(NODE), "bin/node");
const suite = [suiteNode, join(installed(SUITE), "dist/index.js")];
const scratch = mkdtempSync(join(tmpdir(), "maitre-conformance-"));

function commandFor([role, ...selection]: string[]): string[] {
  if (role === "server")
    return [process.execPath, join(import.meta.dirname, "with-service.mjs"), ...suite, role, ...selection];
  client ??= `${process.execPath} ${bundleClient(join(scratch, "client.mjs"))}`;
  return [...suite, role, "--timeout", "180000", "--command", client, ...selection];
}
let client: string | undefined;

const everyRun = [
  ...REVISIONS.map((revision) => ["client", "--requirements", revision]),
  ...EXTENSIONS.map((name) => ["client", "--scenario", name]),
  ...REVISIONS.map((revision) => {
    const baseline = join(import.meta.dirname, `expected-failures-${revision}.yaml`);
    return ["server", "--requirements", revision, "--expected-failures", baseline];
  }),
];
// `client` or `server` runs only those scenarios. Other arguments go to the suite, to look at one:
//   npm run conformance -- --scenario auth/scope-step-up
const words = process.argv.slice(2);
const given = words[0]?.startsWith("-") ? ["client", ...words] : words;
const runs = given.length > 1 ? [given] : everyRun.filter(([role]) => role === (given[0] ?? role));
if (runs.length === 0) throw new Error("The first argument must be client or server.");
const failed = runs.filter((run) => {
  const [program, ...args] = [...loopbackOnly(), ...commandFor(run)];
  const env = { PATH: process.env.PATH, HOME: scratch, TMPDIR: scratch };
  return spawnSync(program, args, { cwd: scratch, env, stdio: "inherit" }).status !== 0;
});
rmSync(scratch, { recursive: true, force: true });
for (const run of failed) console.error(`Failed: ${run.join(" ")}`);
if (failed.length === 0) console.log("Every required scenario passed, or failed as it is listed to.");
process.exitCode = failed.length > 0 ? 1 : 0;
