import { oneLine } from "../../base/clip.ts";
import { textOf } from "../../core/content.ts";
import { type CallContext, errorResult, type Tool, type ToolResult } from "../../core/tool.ts";
import { NOT_STARTED } from "../../gate/unfinished-calls.ts";
import { describeCall } from "../describe.ts";
import type { Translator } from "./portable.ts";
import { type CallNotes, recordCall } from "./record-call.ts";
import type { RecordedCall } from "./recording.ts";
import { type CallPlayer, resultOf } from "./replay-call.ts";
import type { Playback } from "./replay-model.ts";
import { digest } from "./workspace-layout.ts";

/** The host's tools that read what the model never saw. What they gave is recorded, so that what they read need not be. */
const READERS = ["read_result", "find_tools", "run_code"];
const TOO_LATE = `${NOT_STARTED}: its caller had ended`;

const isReader = ({ origin, name }: Tool) => !origin && READERS.includes(name);

export function recordOwnTool(tool: Tool, notes: CallNotes, translator: Translator): Tool {
  if (!isReader(tool)) return tool;
  async function call(args: RecordedCall["arguments"], context: CallContext) {
    const made: NonNullable<RecordedCall["made"]> = [];
    let count = 0;
    const nested: CallContext["call"] = async (name, given) => {
      const place = count++;
      const result = await context.call(name, given);
      const outcome = outcomeOf(result, notes.reached.has(nestedKey(context, place)), translator);
      if (!textOf(result.content).startsWith(TOO_LATE)) made[place] = { name, arguments: given, outcome };
      return result;
    };
    return recordCall({ server: "", tool: tool.name, arguments: args }, context, notes, async (recorded) => {
      const result = await tool.call(args, { ...context, call: nested });
      if (made.length > 0) recorded.made = made.filter(Boolean);
      return result;
    });
  }
  return { ...tool, call };
}

/** A script's calls are made again, so that today's rules judge them. A recording of version 1 has the tool run. */
export function replayOwnTool(tool: Tool, player: CallPlayer, { translator, differ }: Playback): Tool {
  if (!isReader(tool)) return tool;
  async function call(args: RecordedCall["arguments"], context: CallContext) {
    const recorded = player.take("", tool.name, args, context);
    if (!recorded) return tool.call(args, context);
    for (const [place, { name, arguments: given, outcome }] of (recorded.made ?? []).entries()) {
      const result = await context.call(name, given);
      if (outcomeOf(result, player.reached.has(nestedKey(context, place)), translator) === outcome) continue;
      const today = translator.steady(textOf(result.content));
      differ(
        `A script's call ends otherwise than recorded:\n  ${describeCall(name, given)}\n  + ${oneLine(today, 300)}`,
      );
      return errorResult("This call is not as recorded.");
    }
    return resultOf(recorded);
  }
  return { ...tool, call };
}

function nestedKey({ session, id }: CallContext, place: number): string {
  return `${session} ${id}.${place + 1}`;
}

/** A call that is recorded itself `ran`. Any other was `refused`, or went to one of the host's tools, such as a skill. */
function outcomeOf({ content, isError }: ToolResult, isRecorded: boolean, { steady }: Translator): string {
  if (isRecorded) return "ran";
  return isError ? "refused" : digest(steady(textOf(content)));
}
