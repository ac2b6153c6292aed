import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { CLI } from "../fake-run.ts";

/** Runs the built CLI, and gives its own CPU seconds and peak MB, without those of the programs that it starts. Linux only. */
export async function runMetered(args, options) {
  const meter = join(import.meta.dirname, "meter.cjs");
  const child = spawn(process.execPath, ["--require", meter, CLI, ...args], {
    ...options,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const [[code], stdout, stderr, usage] = await Promise.all([once(child, "close"), ...child.stdio.slice(1).map(text)]);
  if (code !== 0) throw new Error(`maitre ${args.join(" ")} ended with ${code}:\n${stderr}`);
  return { stdout, ...JSON.parse(usage) };
}
