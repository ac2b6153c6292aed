import { statfs } from "node:fs/promises";
import { totalmem } from "node:os";
import { formatBytes } from "../../../base/units.ts";

/** `variable` is the one that moves the folder. */
export async function requireDisk(bytes: number, folder: string, variable: string): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  if (bytes <= bavail * bsize) return;
  throw new Error(
    `It needs ${formatBytes(bytes)} of disk in ${folder}, and ${formatBytes(bavail * bsize)} is free. Make room, or set ${variable} to a folder on another disk.`,
  );
}

export const LESS_MEMORY = "Choose a smaller model or quantisation, or lower model.contextWindow.";

/** The limit is all that the machine or its container has: the system can free what other programs hold. */
export function requireMemory(bytes: number): void {
  const limit = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  if (bytes <= limit) return;
  throw new Error(`It needs ${formatBytes(bytes)} of memory, and there is ${formatBytes(limit)}. ${LESS_MEMORY}`);
}
