import { removeServer } from "../../../../config/edit/index.ts";
import { lockFileOf } from "../../../../config/layers/find.ts";
import { formatLock, readLock } from "../../../adapters/mcp/lock/file.ts";
import { attempt } from "../../../base/errors.ts";
import { readRecord } from "../../install/record.ts";
import { type Rollback, withRollback } from "../../install/rollback.ts";
import { saveChange } from "../../install/save.ts";

/** Removes all that was installed under a name, or else the server of that name, with its pin. */
export async function uninstall(file: string, name: string): Promise<void> {
  const before = readRecord(file).get(name);
  await withRollback(async (rollback) => {
    if (before) await saveChange(file, { name, before }, rollback);
    else {
      await dropPin(lockFileOf(file), name, rollback);
      await removeServer(file, name);
    }
    return true;
  });
}

async function dropPin(lockFile: string, name: string, rollback: Rollback): Promise<void> {
  // A damaged lock must not keep a server in the config. The next run reports it.
  if (!attempt(() => readLock(lockFile))?.has(name)) return;
  await rollback.updateFile(lockFile, () => {
    const pins = new Map(readLock(lockFile));
    return pins.delete(name) ? formatLock(pins) : undefined;
  });
}
