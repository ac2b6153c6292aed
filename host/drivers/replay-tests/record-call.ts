import { messageOf } from "../../base/errors.ts";
import type { CallContext, Tool } from "../../core/tool.ts";
import type { RecordedCall } from "./recording.ts";

/** A run's calls, with what it takes to tell later how much of each result the model saw. */
export interface CallNotes {
  calls: RecordedCall[];
  /** The most of each result that the model could be shown. */
  limits: Map<RecordedCall, number>;
  /** The session and the id of each call. */
  reached: Set<string>;
  /** The ids of the results that a request has held. */
  sent: Set<string>;
}

export async function recordCall(
  call: Pick<RecordedCall, "server" | "tool" | "arguments">,
  { session, id, resultTokens }: CallContext,
  notes: CallNotes,
  perform: (recorded: RecordedCall) => ReturnType<Tool["call"]>,
): ReturnType<Tool["call"]> {
  const recorded: RecordedCall = { id, ...call };
  notes.calls.push(recorded);
  notes.limits.set(recorded, resultTokens);
  notes.reached.add(`${session} ${id}`);
  try {
    const result = await perform(recorded);
    if ("question" in result) recorded.question = result.question;
    else {
      const { content, isError, halt, labels, spend, keep } = result;
      Object.assign(recorded, { content, halt, labels, spend }, isError && { isError });
      if (keep) notes.limits.set(recorded, Infinity);
    }
    return result;
  } catch (error) {
    recorded.thrown = messageOf(error);
    throw error;
  }
}
