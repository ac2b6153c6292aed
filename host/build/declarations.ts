import { execFile } from "node:child_process";
import { readdir, readFile, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

const FOLDER = "dist/types";
const TSC = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin/tsc");

/** Writes the library's declarations. The compiler gives one for every source file, and most are of no use to a user. */
export async function buildDeclarations(): Promise<void> {
  const options = ["--noEmit", "false", "--noCheck", "--declaration", "--emitDeclarationOnly", "--rootDir", "."];
  await promisify(execFile)(process.execPath, [TSC, ...options, "--outDir", FOLDER]);
  const needed = await reachableFrom(join(FOLDER, "host/index.d.ts"));
  for (const name of await readdir(FOLDER, { recursive: true })) {
    const path = join(FOLDER, name);
    if (!needed.some((file) => file.startsWith(path))) await rm(path, { recursive: true, force: true });
  }
}

async function reachableFrom(root: string): Promise<string[]> {
  const files = new Set([root]);
  for (const file of files) {
    for (const [, path] of (await readFile(file, "utf8")).matchAll(/"(\.\.?\/[^"]+)\.ts"/g)) {
      files.add(join(dirname(file), `${path}.d.ts`));
    }
  }
  return [...files];
}
