import { SessionError } from "../core/log.ts";
import type { State } from "../core/state.ts";

/** Throws if the log has grown since a driver read it and found `expectedSeq` entries. */
export function checkUnchanged(session: string, { seq }: State, expectedSeq = seq): void {
  if (seq === expectedSeq) return;
  throw new SessionError("in_use", `Session ${session} has just been changed by someone else. Read it again.`);
}

/** Throws for a session of direct calls, to which no run may be added. */
export function checkIsConversation(session: string, state: State): void {
  if (!state.session?.direct) return;
  throw new SessionError(
    "no_task",
    `Session ${session} holds only another program's tool calls, so it cannot be carried on.`,
  );
}
