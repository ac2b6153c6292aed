import { withJournal } from "../../../adapters/store/sessions.ts";
import { messageOf } from "../../../base/errors.ts";
import { isInUse } from "./runs/in-use.ts";
import type { HttpService } from "./service.ts";

/** Logs the end of each MCP client's session that a killed service left open. One that a process holds is left alone. */
export async function endDeadClients({ host, sessions, warn }: HttpService): Promise<void> {
  const running = await sessions.list({ status: "running", limit: Infinity });
  for (const { id } of running.sessions.filter(({ direct }) => direct)) {
    await withJournal(await host.store(), id, async ({ state, record }) => {
      if (!state.run.stop) await record({ type: "stop", reason: "interrupted" });
    }).catch((error: unknown) => {
      if (!isInUse(error)) warn(host.mask(`Session ${id} is still shown as running. ${messageOf(error)}`));
    });
  }
}
