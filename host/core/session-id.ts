import { createHash, randomBytes } from "node:crypto";

export function newSessionId(): string {
  return randomBytes(6).toString("hex");
}

/** A subagent's id follows from the call that started it, so a crash finds it again, and extends its parent's. */
export function childSessionId(parent: string, call: string): string {
  return `${parent}.${createHash("sha1").update(call).digest("hex").slice(0, 8)}`;
}
