#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { openCodeCache } from "./code-cache.ts";

/** From the build: the file of each chunk that is in another's. */
declare const PACKS: Record<string, string>;

type Chunk = (module: { exports: unknown }, require: typeof load, url: string) => void;

/** Loads the CLI's chunks as `require` would, but through V8's code cache. This file becomes `dist/maitre.cjs`. */
const cache = openCodeCache(join(__dirname, "cache"));
const chunks: Record<string, Chunk> = {};
const modules = new Map<string, { exports: unknown }>();
const url = pathToFileURL(__filename).href;

function load(name: string): unknown {
  if (!name.startsWith("./")) return require(name);
  let module = modules.get(name);
  if (!module) {
    module = { exports: {} };
    modules.set(name, module);
    if (!chunks[name]) {
      const file = join(__dirname, "cli", PACKS[name] ?? name);
      Object.assign(chunks, cache.compile(file, readFileSync(file)).runInThisContext());
    }
    chunks[name]?.(module, load, url);
  }
  return module.exports;
}

process.on("exit", cache.save);
load("./main.js");
