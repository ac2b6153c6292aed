import { oneLine } from "../base/clip.ts";
import { stringifyJson } from "../base/json.ts";
import type { EntryOf } from "../core/entries.ts";
import type { Round } from "../core/state.ts";
import type { Call, CallScope } from "./call-scope.ts";
import { type CallOutcome, recordResult, refusal } from "./finish.ts";

export const NOT_STARTED = "This call was not started, and had no effect";
export const MAY_HAVE_RUN = "It may or may not have taken effect: check before you try it again.";

export function notStarted(call: CallOutcome["call"], why: string): CallOutcome {
  return refusal(call, "not_started", `${NOT_STARTED}: ${why}.`);
}

/** Once the user declines a call, the reply's later writes are dropped too, unless one has an answer of its own. */
export function dropAfter(scope: CallScope, call: Call, declined?: Round["declined"]): CallOutcome | undefined {
  const { started, question, answer } = scope.journal.state.calls.get(call.id) ?? {};
  if (!declined || call.readOnly || started || answer || question?.resume) return undefined;
  const { by, tool, reason } = declined;
  const why = by === "user" ? `, and said "${reason}"` : ` (${reason})`;
  return notStarted(call, `the ${by} declined an earlier call of this reply, to ${tool}${reason ? why : ""}`);
}

export function interrupted(scope: CallScope, call: CallOutcome["call"], said?: string): CallOutcome {
  const text = `This call was interrupted while it ran. ${MAY_HAVE_RUN}${nestedCalls(scope, call.id)}`;
  return refusal(call, "interrupted", said ? `${text}\n${said}` : text);
}

/** For a call that had started when its process died. Any call that it was then making gets its result here. */
export async function outcomeUnknown(scope: CallScope, started: EntryOf<"started">): Promise<CallOutcome> {
  const { call: id, tool: name, arguments: args, parent } = started;
  const text = `The host stopped while this call ran, so its outcome is unknown. ${MAY_HAVE_RUN}${nestedCalls(scope, id)}`;
  for (const call of madeBy(scope, id)) {
    if (call.type === "started") await recordResult(scope, await outcomeUnknown(scope, call));
  }
  return refusal({ id, name, args, parent }, "unknown", text);
}

function nestedCalls(scope: CallScope, parent: string): string {
  const lines = madeBy(scope, parent).map((call) => {
    const status = call.type === "started" || call.status === "unknown" ? "outcome unknown" : call.status;
    return `\n- ${call.tool} ${oneLine(stringifyJson(call.arguments), 200)}: ${status} (id ${call.call})`;
  });
  return lines.length > 0 ? `\nIt had made these calls:${lines.join("")}` : "";
}

/** The last entry of each call that one call has made. */
function madeBy({ journal }: CallScope, parent: string): EntryOf<"started" | "finished">[] {
  const entries = [...journal.state.calls.values()].flatMap(({ started, finished }) => finished ?? started ?? []);
  return entries.filter((entry) => entry.parent === parent);
}
