import { randomUUID } from "node:crypto";
import { constants, type Stats } from "node:fs";
import { access, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";

/** For `catch`: turns "no such file" into `undefined`. */
export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT" && error.code !== "ENOTDIR") throw error;
}

/** A reader sees the old content or the new, never a part. The file keeps the mode and owner that `before` gives. */
export async function writeAtomically(path: string, content: string | Buffer, before?: Stats): Promise<void> {
  // A rename would replace a read-only file too.
  if (before) await access(path, constants.W_OK);
  else await mkdir(dirname(path), { recursive: true });
  const temporary = join(dirname(path), `.maitre-${randomUUID()}.tmp`);
  const file = await open(temporary, "wx", before ? 0o600 : 0o666);
  try {
    await file.writeFile(content);
    if (before) {
      // Only root may give a file away. For anyone else the edit matters more than the owner.
      await file.chown(before.uid, before.gid).catch(() => {});
      await file.chmod(before.mode & 0o7777);
    }
    await file.sync();
    await file.close();
    await rename(temporary, path);
  } catch (error) {
    await file.close();
    await rm(temporary, { force: true });
    throw error;
  }
}
