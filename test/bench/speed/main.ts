/**
 * maitre beside two peers, in turn within one run, on Linux. It exits 1 if a target is missed.
 *
 *     npm run bench [-- ROUNDS]
 */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installed, LOOPBACK_ONLY } from "../../support/outside.ts";
import { leanPeer, maitre, tinyAgents } from "./hosts.ts";
import { measure } from "./measure.ts";

const ROOT = join(import.meta.dirname, "../../..");
const [rounds = "9", installedCli] = process.argv.slice(2);
const [node24, node20] = ["24.24.0", "20.20.2"].map((version) =>
  join(installed(`node-linux-${process.arch}@${version}`), "bin/node"),
);
const peers = { "lean peer": leanPeer(), "tiny-agents": tinyAgents(node24) };

const ONE = {};
const FIVE = { count: 5, startMs: 1000 };
const ONE_AGAIN = { ...ONE, second: true };
const FIVE_AGAIN = { ...FIVE, second: true };
const CALLS = { calls: 100 };
const NO_CHECKPOINTS = { ...CALLS, settings: { checkpoints: "never" } };
const MEASURES = [
  { name: "First request, one server (ms)", job: ONE, figure: "first", target: 0.85 },
  { name: "The same in a second run", job: ONE_AGAIN, figure: "first", target: 0.85 },
  { name: "The same with a lock file", job: ONE, locked: true, figure: "first", target: 0.6 },
  { name: "Five servers of 1 s (ms)", job: FIVE, figure: "first", target: 0.6 },
  { name: "The same in a second run", job: FIVE_AGAIN, figure: "first", target: 0.1 },
  { name: "The same with a lock file", job: FIVE, locked: true, figure: "first", target: 0.07 },
  { name: "Peak memory over 100 calls (MB)", job: CALLS, figure: "megabytes", target: 0.62 },
  { name: "Between turns over 100 calls (ms)", job: CALLS, figure: "turn", target: 0.3 },
  { name: "The same with `checkpoints: never`", job: NO_CHECKPOINTS, figure: "turn" },
];

/** Installs the package as a user would, which needs the network, and then measures where there is none. */
function installAndIsolate() {
  const folder = mkdtempSync(join(tmpdir(), "maitre-bench-"));
  execFileSync("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder], { cwd: ROOT });
  execFileSync("npm", ["install", "--silent", "--prefix", folder, join(folder, readdirSync(folder)[0])]);
  console.log(`Installed: ${parseInt(execFileSync("du", ["-sm", join(folder, "node_modules")]), 10)} MB on disk`);
  const again = [process.execPath, ...process.execArgv, process.argv[1], rounds, join(folder, "node_modules/maitre")];
  process.exitCode = spawnSync("unshare", [...LOOPBACK_ONLY, ...again], { stdio: "inherit" }).status ?? 1;
  rmSync(folder, { recursive: true });
}

async function compare() {
  const ours = { maitre: [node24, ROOT], installed: [node24, installedCli], "on Node 20": [node20, ROOT] };
  const runs = [];
  // The first round is left out: it fills the disk's cache, and each host's own.
  for (let round = 0; round <= Number(rounds); round++) {
    for (const job of new Set(MEASURES.map(({ job }) => job))) {
      for (const [name, host] of Object.entries(peers))
        runs.push({ round, job, name, ...(await measure(host, node24, job)) });
      for (const [name, [node, root]] of Object.entries(ours)) {
        for (const locked of new Set(MEASURES.filter((each) => each.job === job).map(({ locked }) => locked))) {
          const host = maitre(node, join(root, "dist/maitre.cjs"), { locked, settings: job.settings });
          runs.push({ round, job, name, locked, ...(await measure(host, node24, job)) });
        }
      }
    }
  }

  const names = [...Object.keys(peers), ...Object.keys(ours)];
  console.log(`| Median of ${rounds} | ${names.join(" | ")} | Target |`);
  for (const { name: title, job, locked, figure, target } of MEASURES) {
    const values = names.map((name) => {
      const own = runs.filter((run) => run.round > 0 && run.job === job && run.name === name);
      return median(own.filter((run) => name in peers || run.locked === locked).map((run) => run[figure]));
    });
    const ratios = values.map((value) => value / values[0]);
    const cells = values.map(
      (value, at) => `${value.toFixed(value < 20 ? 1 : 0)}${at > 1 ? ` (${ratios[at].toFixed(2)})` : ""}`,
    );
    const missed = Math.max(ratios[2], ratios[3]) > target;
    console.log(`| ${title} | ${cells.join(" | ")} | ${target ? `${target} ${missed ? "MISSED" : "met"}` : ""} |`);
    if (missed) process.exitCode = 1;
  }
}

function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

if (installedCli) await compare();
else installAndIsolate();
