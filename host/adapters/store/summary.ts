import { isObject, parseJson } from "../../base/json.ts";
import type { EntryOf, StopReason } from "../../core/entries.ts";
import type { SessionSummary } from "../../core/log.ts";

/** `opening` is the text of the first entry. A damaged session is still listed, so that it can be found and removed. */
export function summaryOf(
  id: string,
  opening: string | undefined,
  updatedAt: number,
  stop?: StopReason,
): SessionSummary {
  const first = parseLine<EntryOf<"session">>(opening, "session");
  const { workspace = "", title = "(damaged)", at = updatedAt, configFile, parent, user, copied, direct } = first ?? {};
  return { id, workspace, configFile, title, parent, user, copied, direct, createdAt: at, updatedAt, stop };
}

export function parseLine<Parsed extends { type: string }>(
  line: string | undefined,
  type: Parsed["type"],
): Parsed | undefined {
  const value = parseJson(line ?? "");
  return isObject(value) && value.type === type ? (value as Parsed) : undefined;
}
