import { watchLog } from "../../../adapters/store/watch-log.ts";
import { messageOf } from "../../../base/errors.ts";
import { repeat } from "../../../base/repeat.ts";
import { SessionError } from "../../../core/log.ts";
import type { Host } from "../../../runtime/api.ts";
import type { Peers } from "./peers.ts";

const LOOK_MS = 2000;

/** Beside a state folder, the others are commands such as `maitre approve`. */
export function localPeers({ config }: Host, closing: AbortSignal, warn: (message: string) => void): Peers {
  return {
    watch: (session, wake) => watchLog(config.stateFolder, session, wake),
    watchForWork(carryOn) {
      let tookMs = 0;
      async function look(): Promise<void> {
        const began = Date.now();
        await carryOn();
        tookMs = Date.now() - began;
      }
      // A look lists every session, so the more there are, the rarer it is.
      void repeat(
        () => Math.min(Math.max(LOOK_MS, 50 * tookMs), 30 * LOOK_MS),
        closing,
        look,
        (error) => warn(messageOf(error)),
      );
    },
    async cancel(session) {
      throw new SessionError("in_use", `Session ${session} is being run by another process. Interrupt it there.`);
    },
  };
}
