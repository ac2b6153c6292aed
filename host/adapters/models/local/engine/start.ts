import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Library } from "./library.ts";

/** A module of the engine that is installed in this folder. */
export function importFromEngine(engine: string, path: string) {
  return import(pathToFileURL(join(engine, "node_modules/node-llama-cpp/dist", path)).href);
}

/** It uses only the builds that are installed, and neither compiles nor downloads another. */
export function startLlama(library: Library, maxThreads: number | undefined, log: (message: string) => void) {
  return library.getLlama({
    build: "never",
    skipDownload: true,
    progressLogs: false,
    logLevel: "error",
    logger: (_: string, message: string) => log(message),
    maxThreads,
  });
}
