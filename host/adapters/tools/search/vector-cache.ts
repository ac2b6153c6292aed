import { createHash } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../../../base/errors.ts";
import { replaceFile } from "../../../base/replace-file.ts";
import { toVector, type Vector } from "./vectors.ts";

const MAX_BYTES = 64 * 2 ** 20;
const DIGEST_LENGTH = 22;

const digest = (text: string) => createHash("sha256").update(text).digest("base64").slice(0, DIGEST_LENGTH);
const keyOf = (space: string, text: string) => digest(JSON.stringify([space, text]));

/**
 * Vectors on disk, by model and text. Each is a line, with a checksum, a key and its bytes in base64, so several processes
 * can add to the file, and damage costs only the lines that it touches. A cache that cannot be used is an empty one.
 */
export function openVectorCache(file: string, maxBytes = MAX_BYTES) {
  return {
    read(space: string, texts: readonly string[]): Map<string, Vector> {
      const wanted = new Map(texts.map((text) => [keyOf(space, text), text]));
      const found = new Map<string, Vector>();
      for (const line of attempt(() => readFileSync(file, "latin1").split("\n")) ?? []) {
        const entry = line.slice(DIGEST_LENGTH);
        const text = wanted.get(entry.slice(0, DIGEST_LENGTH));
        if (text === undefined || !line.startsWith(digest(entry))) continue;
        found.set(text, toVector(new Int8Array(Buffer.from(entry.slice(DIGEST_LENGTH), "base64"))));
      }
      return found;
    },
    /** Past the limit, the older half is dropped. */
    add(space: string, vectors: ReadonlyMap<string, Vector>): void {
      const entries = [...vectors].map(
        ([text, { values }]) => keyOf(space, text) + Buffer.from(values).toString("base64"),
      );
      attempt(() => {
        mkdirSync(dirname(file), { recursive: true });
        appendFileSync(file, entries.map((entry) => `\n${digest(entry)}${entry}`).join(""), { mode: 0o600 });
        if (statSync(file).size > maxBytes) replaceFile(file, readFileSync(file).subarray(-maxBytes / 2));
      });
    },
  };
}
