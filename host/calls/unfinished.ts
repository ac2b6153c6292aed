import { oneLine } from "../core/clip.ts";
import type { EntryOf } from "../core/entries.ts";
import { type Outcome, refusal } from "./finish.ts";
import type { Scope } from "./scope.ts";

const MAYBE = "It may or may not have taken effect: check before you try it again.";

export function notStarted(call: Outcome["call"], why: string): Outcome {
  return refusal(call, "not_started", `This call was not started, and had no effect: ${why}.`);
}

export function interrupted(scope: Scope, call: Outcome["call"], said?: string): Outcome {
  const text = `This call was interrupted while it ran. ${MAYBE}${nestedCalls(scope, call.id)}`;
  return refusal(call, "interrupted", said ? `${text}\n${said}` : text);
}

/** For a call that had started when its process died. */
export function outcomeUnknown(scope: Scope, { call: id, tool, arguments: args }: EntryOf<"started">): Outcome {
  const text = `The host stopped while this call ran, so its outcome is unknown. ${MAYBE}${nestedCalls(scope, id)}`;
  return refusal({ id, name: tool, args }, "unknown", text);
}

function nestedCalls({ journal }: Scope, parent: string): string {
  const lines = [...journal.state.calls.values()].flatMap(({ started, finished }) => {
    const call = finished ?? started;
    if (call?.parent !== parent) return [];
    const status = finished?.status ?? "outcome unknown";
    return [`\n- ${call.tool} ${oneLine(JSON.stringify(call.arguments), 200)}: ${status} (id ${call.call})`];
  });
  return lines.length > 0 ? `\nIt had made these calls:${lines.join("")}` : "";
}
