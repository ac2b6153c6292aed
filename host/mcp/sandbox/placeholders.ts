import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../../../config/errors.ts";

/**
 * A mount needs something to stand on, so a guarded file that does not exist is created empty. The function returned
 * gives it up. Deleting it would lift the mount in every sandbox, so each leaves a claim, and the last one deletes.
 */
export function holdPlace(file: string, stateFolder: string): () => void {
  const claims = join(stateFolder, "sandbox", createHash("sha256").update(file).digest("hex").slice(0, 32));
  if (existsSync(file) && !existsSync(claims)) return () => {};
  const claim = `${process.pid}-${randomUUID()}`;
  mkdirSync(join(claims, claim), { recursive: true });
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, "", { flag: "a", mode: 0o600 });
  }
  return () => {
    try {
      for (const each of readdirSync(claims))
        if (each === claim || !isAlive(parseInt(each, 10))) rmdirSync(join(claims, each));
      rmdirSync(claims);
      if (statSync(file).size === 0) rmSync(file);
    } catch {
      // Another sandbox still has a claim, or the file has gone.
    }
  };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
