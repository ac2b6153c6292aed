import { randomUUID } from "node:crypto";
import { access, chmod, constants, mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, UsageError } from "./errors.ts";
import { realPath } from "./paths.ts";

/** Writes a file whole or not at all, through a link, keeping its mode. `mode` is for a file that is new. */
export async function replaceFile(file: string, content: string | Buffer, mode = 0o666): Promise<void> {
  const target = realPath(file);
  const draft = `${target}.${randomUUID()}.tmp`;
  try {
    const before = await stat(target).catch(() => undefined);
    if (before) await access(target, constants.W_OK);
    else await mkdir(dirname(target), { recursive: true, mode: mode | 0o100 | ((mode & 0o044) >> 2) });
    await writeFile(draft, content, { mode: before?.mode ?? mode, flag: "wx", flush: true });
    if (before) await chmod(draft, before.mode);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}. It is unchanged.`);
  }
}
