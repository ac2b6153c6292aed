import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../base/json.ts";
import type { CallContext, NeedsInput, ToolResult } from "../../core/tool.ts";
import type { RecordedCall } from "./recording.ts";
import type { Playback } from "./replay-model.ts";
import { restoreResult } from "./unseen-results.ts";

export interface CallPlayer {
  /** The recorded call that matches this one, if one is left, as it would be on this machine. */
  take(server: string, tool: string, args: JsonObject, context: CallContext): RecordedCall | undefined;
  /** The session and the id of each call that had a match. */
  reached: ReadonlySet<string>;
}

export function createCallPlayer({ recording, translator: { local, steady }, played }: Playback): CallPlayer {
  const unplayed = new Set(recording.calls);
  const reached = new Set<string>();
  return {
    reached,
    take(server, tool, args, { session, id }) {
      const wanted = steady(args);
      const isAlike = (call: RecordedCall) =>
        call.server === server && call.tool === tool && isDeepStrictEqual(steady(call.arguments), wanted);
      const calls = [...unplayed];
      const recorded = calls.find((call) => call.id === id && isAlike(call)) ?? calls.find(isAlike);
      if (!recorded) return undefined;
      unplayed.delete(recorded);
      reached.add(`${session} ${id}`);
      played.calls += 1;
      return local(recorded);
    },
  };
}

export function resultOf(recorded: RecordedCall): ToolResult | NeedsInput {
  const { isError, structured, halt, labels, spend, question, thrown } = recorded;
  if (thrown !== undefined) throw new Error(thrown);
  if (question) return { question, state: null };
  return { content: restoreResult(recorded), isError, structured, halt, labels, spend };
}
